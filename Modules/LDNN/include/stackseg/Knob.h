#ifndef stackseg_Knob_h
#define stackseg_Knob_h

#include <cstdlib>
inline double
Knob(const char * n, double d)
{
  const char * v = std::getenv(n);
  return v ? std::atof(v) : d;
}
inline const char *
KnobText(const char * n, const char * d)
{
  const char * v = std::getenv(n);
  return v ? v : d;
}

#endif
