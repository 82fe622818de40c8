// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Applies what LabelValues has decided to the pixels of a file.
#include "LabelTally.h"
#include "stackseg/LabelValues.h"

namespace stackseg
{
namespace
{
class TranslatedSource : public PixelSource
{
public:
  TranslatedSource(std::unique_ptr<PixelSource> stored, const LabelValues & values, std::size_t file)
    : m_Stored(std::move(stored))
    , m_Values(values)
    , m_File(file)
    , m_Shape(m_Stored->Shape())
  {
    m_Shape.channels = 1;
    m_Shape.type = values.TypeOf(file);
  }

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const PixelBuffer pixels = m_Store.Shape(m_Shape.type, 1, box);
    m_Values.Translate(m_File, m_Stored->Fetch(box), pixels);
    return pixels;
  }

private:
  std::unique_ptr<PixelSource> m_Stored;
  const LabelValues &          m_Values;
  std::size_t                  m_File;
  ImageShape                   m_Shape;
  PixelStore                   m_Store;
};
} // namespace

bool
LabelValues::Changes(std::size_t file) const
{
  const LabelTally & tally = m_Tallies[file];
  return tally.complete && (tally.rule.scale != 0 || !tally.rule.palette.empty() ||
                            std::any_of(tally.entries.begin(), tally.entries.end(), [](const auto & entry) {
                              return entry.first != entry.second.value;
                            }));
}

ScalarType
LabelValues::TypeOf(std::size_t file) const
{
  std::vector<std::int64_t> values;
  for (const auto & [key, entry] : m_Tallies[file].entries)
  {
    values.push_back(entry.value);
  }
  return LabelType(values);
}

std::int64_t
LabelValues::ValueOf(std::size_t file, std::int64_t stored) const
{
  const auto found = m_Tallies[file].entries.find(stored);
  return found == m_Tallies[file].entries.end() ? stored : found->second.value;
}

void
LabelValues::Translate(std::size_t file, const PixelBuffer & stored, const PixelBuffer & values) const
{
  const Box &           box = values.box;
  std::vector<LabelKey> keys(box.Size(0));
  VisitType(values.type, [&](auto zero) {
    ForEachRow(box, [&](Index y, Index z) {
      m_Tallies[file].rule.ReadRow(stored, { box.lo[0], y, z }, box.Size(0), keys.data());
      auto * row = static_cast<decltype(zero) *>(values.At(box.lo[0], y, z));
      for (std::size_t x = 0; x < keys.size(); ++x)
      {
        row[x] = x > 0 && keys[x] == keys[x - 1] ? row[x - 1] : static_cast<decltype(zero)>(ValueOf(file, keys[x]));
      }
    });
  });
}

std::unique_ptr<PixelSource>
LabelValues::Open(std::size_t file) const
{
  auto stored = m_Files[file].open();
  return Changes(file) ? std::make_unique<TranslatedSource>(std::move(stored), *this, file) : std::move(stored);
}
} // namespace stackseg
