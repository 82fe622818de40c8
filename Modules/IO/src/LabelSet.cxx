// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/LabelSet.h"

#include "Formats.h"
#include "stackseg/Placement.h"

namespace stackseg
{
namespace
{
constexpr Index PiecePixels = MiB / 4;

template <typename TDecoder, typename... TArguments>
std::unique_ptr<ImageReader>
ReaderOf(const TArguments &... arguments)
{
  return std::make_unique<ImageReader>([=] { return std::make_unique<TDecoder>(arguments...); });
}

class TranslatingDecoder : public ReaderDecoder
{
public:
  TranslatingDecoder(std::shared_ptr<ImageReader> stored, std::shared_ptr<const LabelValues> values, std::size_t file)
    : ReaderDecoder(std::move(stored))
    , m_Values(std::move(values))
    , m_File(file)
  {
    workingBytes += PiecePixels * info.shape.channels * SizeOf(info.shape.type) + 16 * info.RowBytes();
    info.shape.channels = 1;
    info.shape.type = m_Values->TypeOf(file);
    for (Segment & segment : info.segments)
    {
      segment.value = m_Values->ValueOf(file, segment.value);
    }
    if (m_Values->Colours().size() <= MaxClasses)
    {
      for (const auto & [value, rgb] : m_Values->Colours())
      {
        info.segments.push_back({ value, NameOfColour(rgb), ColourOf(rgb) });
      }
    }
  }

  void
  Read(const PixelBuffer & rows) override
  {
    for (const Box & piece : SplitInStorageOrder(rows.box, PiecePixels))
    {
      m_Values->Translate(m_File, m_Source->Fetch(piece), View(rows, piece));
    }
  }

private:
  std::shared_ptr<const LabelValues> m_Values;
  std::size_t                        m_File;
};

/** The masks count as the values 1, 2, 3 and so on. Where they overlap the last one stays, or else the foreground. */
class ClassMasksDecoder : public Decoder
{
public:
  using Masks = std::vector<std::shared_ptr<ImageReader>>;

  ClassMasksDecoder(Masks masks, const ImageInfo & described, std::optional<std::int64_t> prevailing)
    : m_Masks(std::move(masks))
    , m_Prevailing(prevailing)
  {
    info = described;
    for (const auto & mask : m_Masks)
    {
      workingBytes += (mask ? mask->WorkingBytes() : 0) + 8 * PiecePixels + info.RowBytes();
    }
  }

  void
  Read(const PixelBuffer & rows) override
  {
    std::vector<float> inside(rows.box.Size(0));
    std::fill_n(static_cast<std::int32_t *>(rows.data), rows.box.Count(), NoLabel);
    for (const Box & piece : SplitInStorageOrder(rows.box, PiecePixels))
    {
      for (std::int32_t value = 1; value <= static_cast<std::int32_t>(m_Masks.size()); ++value)
      {
        if (!m_Masks[value - 1])
        {
          continue;
        }
        const PixelBuffer mask = m_Masks[value - 1]->Fetch(piece);
        ForEachRow(piece, [&](Index y, Index z) {
          ReadRow(mask, { 0, y, z }, piece.Size(0), 0, inside.data());
          auto * row = static_cast<std::int32_t *>(rows.At(0, y, z));
          std::transform(inside.begin(), inside.end(), row, row, [&](float in, std::int32_t before) {
            const bool noFile = in == static_cast<float>(NoLabel);
            return noFile || before == m_Prevailing.value_or(-1) ? before : in != 0 ? value : std::max(before, 0);
          });
        });
      }
    }
  }

private:
  Masks                       m_Masks;
  std::optional<std::int64_t> m_Prevailing;
};

class DataBarDecoder : public Decoder
{
public:
  DataBarDecoder(const ImageInfo & image, std::shared_ptr<ImageReader> mask)
    : m_Mask(std::move(mask))
  {
    info = m_Mask ? m_Mask->Info() : image.Like(ScalarType::UInt8);
    info.conventions.dataBarRows = image.conventions.dataBarRows;
    workingBytes = m_Mask ? m_Mask->WorkingBytes() : 0;
  }

  void
  Read(const PixelBuffer & rows) override
  {
    m_Mask ? m_Mask->Read(rows) : static_cast<void>(std::fill_n(static_cast<char *>(rows.data), BytesOf(rows), 1));
    const Index firstRow = std::max(info.shape.size[1] - info.conventions.dataBarRows, rows.box.lo[1]);
    ForEachRow(rows.box.With(1, firstRow, rows.box.hi[1]),
               [&](Index y, Index z) { std::fill_n(static_cast<char *>(rows.At(0, y, z)), info.RowBytes(), 0); });
  }

private:
  std::shared_ptr<ImageReader> m_Mask;
};

void
AddFiles(const StoredLabels & labels, std::vector<LabelValues::File> & files)
{
  for (const StoredLabels::Opener & open : labels.files)
  {
    if (open)
    {
      const ImageInfo     info = open()->Info();
      LabelValues::File & file = files.emplace_back(LabelValues::File{ open, info.palette });
      file.lossy = info.format.find("JPEG") != std::string::npos;
      for (const Segment & segment : info.segments)
      {
        file.names[segment.value] = segment.name;
      }
    }
  }
}

/** `file` is the number among `values` of the first that `labels` has. */
std::unique_ptr<ImageReader>
OpenTranslated(const StoredLabels & labels, const std::shared_ptr<const LabelValues> & values, std::size_t file)
{
  const auto translated = [values](const StoredLabels::Opener & open, std::size_t number) {
    return values->Changes(number) ? ReaderOf<TranslatingDecoder>(std::shared_ptr(open()), values, number) : open();
  };
  if (labels.files.size() == 1)
  {
    return translated(labels.files[0], file);
  }
  std::vector<ImageReader::Opener> sections(labels.files.size());
  for (std::size_t z = 0; z < sections.size(); ++z)
  {
    if (labels.files[z])
    {
      sections[z] = [translated, open = labels.files[z], number = file++] {
        return std::make_unique<ReaderDecoder>(translated(open, number));
      };
    }
  }
  return std::make_unique<ImageReader>(
    [name = labels.name, sections] { return OpenSectionsDecoder(name, sections, Content::Labels); });
}

std::unique_ptr<ImageReader>
Told(std::unique_ptr<ImageReader> reader, const Notifier & notes)
{
  for (const Note & remark : reader->Info().remarks)
  {
    notes.Send(remark);
  }
  return reader;
}

/** With `keepFaint`, all plain values but 0 are inside, as in a distance map; otherwise soft edges are cut. */
std::unique_ptr<ImageReader>
OpenPlacedMask(const ImageInfo & image, const StoredLabels & mask, bool keepFaint, const Notifier & notes)
{
  if (mask.files.empty())
  {
    return nullptr;
  }
  LabelRules rules;
  rules.SetForeground(ForegroundKind::Nonzero);
  std::vector<LabelValues::File> files;
  AddFiles(mask, files);
  rules.asStored = keepFaint && std::all_of(files.begin(), files.end(), [](const LabelValues::File & file) {
                     return !file.lossy && file.palette.empty() && file.open()->Shape().channels == 1;
                   });
  const auto values = std::make_shared<const LabelValues>(std::move(files), rules, notes);
  auto       placed = Told(PlaceOn(image, OpenTranslated(mask, values, 0), Uncovered::Zero), notes);
  RequireCovers(placed->Shape(), image.shape);
  return placed;
}
} // namespace

LabelSet::LabelSet(std::vector<std::vector<StoredLabels>> labels, const LabelRules & rules, const Notifier & notes)
  : m_Labels(std::move(labels))
  , m_ZeroIsSettled(rules.SettleZero())
  , m_Notes(notes)
{
  std::vector<LabelValues::File> files;
  for (const std::vector<StoredLabels> & ofImage : m_Labels)
  {
    m_FirstFiles.push_back(files.size());
    if (ofImage.size() == 1)
    {
      AddFiles(ofImage[0], files);
    }
  }
  m_Values = std::make_shared<const LabelValues>(std::move(files), rules, notes);
}

std::unique_ptr<ImageReader>
LabelSet::Open(std::size_t i, const ImageInfo & image) const
{
  const std::vector<StoredLabels> & stored = m_Labels.at(i);
  if (std::all_of(stored.begin(), stored.end(), [](const StoredLabels & labels) { return labels.files.empty(); }))
  {
    return nullptr;
  }
  if (stored.size() == 1)
  {
    const Uncovered uncovered = m_ZeroIsSettled ? Uncovered::UnlabelledOrBackground : Uncovered::Unlabelled;
    return Told(PlaceOn(image, OpenTranslated(stored[0], m_Values, m_FirstFiles[i]), uncovered, Rules().asStored),
                m_Notes);
  }
  ClassMasksDecoder::Masks masks;
  ImageInfo                info = image.Like(ScalarType::Int32);
  info.shape.name = "the set of masks";
  for (std::size_t which = 0; which < stored.size(); ++which)
  {
    masks.push_back(OpenPlacedMask(image, stored[which], false, m_Notes));
    const Path named = m_Labels[0][which].name;
    info.segments.push_back(
      { static_cast<std::int64_t>(masks.size()), StemOf(named.has_filename() ? named : named.parent_path()), {} });
  }
  return ReaderOf<ClassMasksDecoder>(masks, info, Rules().foreground);
}

std::unique_ptr<ImageReader>
OpenMaskOn(const ImageInfo & image, const StoredLabels & mask, const Notifier & notes)
{
  auto placed = OpenPlacedMask(image, mask, true, notes);
  return image.conventions.dataBarRows > 0 ? ReaderOf<DataBarDecoder>(image, std::shared_ptr(std::move(placed)))
                                           : std::move(placed);
}

void
RequireAgreement(ImageReader & labels, ImageReader & others, const LabelRules & rules, const std::string & imageName)
{
  const Box                 whole = Box::OfSize(labels.Shape().size);
  std::vector<std::int64_t> first(whole.hi[0]);
  std::vector<std::int64_t> second(whole.hi[0]);
  Index                     marked = 0;
  Index                     conflicts = 0;
  const auto                isLabel = [&](std::int64_t value) { return value != NoLabel && value != rules.unlabelled; };
  for (const Box & piece : SplitInStorageOrder(whole, PiecePixels))
  {
    const PixelBuffer a = labels.Fetch(piece);
    const PixelBuffer b = others.Fetch(piece);
    ForEachRow(piece, [&](Index y, Index z) {
      ReadLabelRow(a, { 0, y, z }, whole.hi[0], first.data());
      ReadLabelRow(b, { 0, y, z }, whole.hi[0], second.data());
      for (Index x = 0; x < whole.hi[0]; ++x)
      {
        marked += isLabel(first[x]) && isLabel(second[x]) && (first[x] != 0 || second[x] != 0);
        conflicts += isLabel(first[x]) && isLabel(second[x]) && (first[x] != 0) != (second[x] != 0);
      }
    });
  }
  if (4 * conflicts > 3 * marked)
  {
    throw Error(Text(imageName,
                     " is given twice, with labels that contradict each other: ",
                     labels.Shape().name,
                     " and ",
                     others.Shape().name,
                     "."),
                Message(" If each is the mask of one class, give ",
                        Option("image"),
                        " once, then ",
                        Option("labels"),
                        " for each mask, and "),
                Message(Option("unlabelled", "none"), " if the rest is a class too."));
  }
}
} // namespace stackseg
