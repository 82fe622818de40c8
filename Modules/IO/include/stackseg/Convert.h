#ifndef stackseg_Convert_h
#define stackseg_Convert_h

#include "stackseg/ImageReader.h"
#include "stackseg/ImageWriter.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
/** The whole image that `parts` were cut from, in any order. Throws unless they cover it exactly once. */
std::unique_ptr<ImageReader>
JoinParts(const std::vector<std::filesystem::path> & parts, const ReadOptions & options = {});

/** The memory that CopyImage needs besides the reader's and the writer's. */
Index
CopyingBytes(const ImageInfo & info);

/** Writes all of `region` as the writer's image, reading ahead if ITK allows more than one thread. */
void
CopyImage(ImageReader & reader, const Box & region, ImageWriter & writer, const Progress & progress = {});
} // namespace stackseg

#endif
