// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TestImages_h
#define stackseg_TestImages_h

#include "ScratchFolder.h"
#include "stackseg/Error.h"
#include "stackseg/ImageSet.h"

#include <gmock/gmock.h>

namespace stackseg
{
inline void
Save(const std::string & path, const ImageInfo & info, std::vector<std::uint8_t> bytes)
{
  bytes.resize(info.Bytes());
  ImageWriter writer(path, info);
  writer.Write({ bytes.data(), info.shape.type, info.shape.channels, Box::OfSize(info.shape.size) });
  writer.Commit();
}

inline ImageInfo
InfoOfSize(const Vec3 & size)
{
  ImageInfo info;
  info.shape.size = size;
  return info;
}

template <typename TAction>
std::string
ErrorOf(TAction && action)
{
  try
  {
    action();
  }
  catch (const Error & error)
  {
    return error.what();
  }
  return "no error";
}
} // namespace stackseg

#endif
