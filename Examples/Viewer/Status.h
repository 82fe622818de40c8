#ifndef stackseg_view_Status_h
#define stackseg_view_Status_h

#include <iostream>
#include <string>

namespace stackseg::view
{
/** What the window tells the user. Say() and Complain() write to the terminal too. */
struct Status
{
  std::string message; // In the status line, until the next.
  std::string problem; // Over the picture, until the next key or click.

  void
  Say(const std::string & text)
  {
    std::cout << text << '\n' << std::flush;
    message = text;
  }

  void
  Complain(const std::string & text)
  {
    std::clog << "stackseg: " + text + '\n';
    problem = text;
  }
};
} // namespace stackseg::view

#endif
