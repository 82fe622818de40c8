// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Folders.h"

#include <set>

namespace stackseg
{
namespace
{
constexpr std::string_view Separators = "_-. ";
constexpr std::string_view Digits = "0123456789";

/** Sorts as people count: letters in any case, and each run of digits by its value. */
std::string
NaturalKey(const Path & file)
{
  const std::string name = Lowered(StemOf(file));
  std::string       key;
  for (std::size_t i = 0; i < name.size();)
  {
    const std::size_t end = std::min(name.find_first_not_of("0123456789", i), name.size());
    if (end == i)
    {
      key += name[i++];
      continue;
    }
    const std::size_t first = std::min(name.find_first_not_of('0', i), end);
    key += { '0', static_cast<char>(end - first) }; // Longer numbers are larger.
    key += name.substr(first, end - first);
    i = end;
  }
  return key + '\0' + file.filename().string();
}

/** Whether a word starts or ends here: at a separator, or where letters meet digits. */
bool
IsWordBoundary(std::string_view stem, std::size_t at)
{
  const auto kind = [](char letter) {
    return Separators.find(letter) != std::string_view::npos ? 0
           : Digits.find(letter) != std::string_view::npos   ? 1
                                                             : 2;
  };
  return at == 0 || at == stem.size() || kind(stem[at - 1]) != kind(stem[at]);
}

/** Whether leaving it out of names could make different ones alike, as with the 1 of "s_1". */
bool
HoldsNumber(std::string_view affix)
{
  const auto words = Words(affix, Separators);
  return std::any_of(words.begin(), words.end(), [](std::string_view word) {
    return word.find_first_not_of(Digits) == std::string_view::npos;
  });
}

/** The stems in lower case, in each way that they can be shortened at both ends by what they have in common. */
std::vector<std::vector<std::string>>
Shortenings(const std::vector<Path> & files)
{
  constexpr std::size_t    MostWays = 8; // At each end.
  std::vector<std::string> stems(files.size());
  std::transform(files.begin(), files.end(), stems.begin(), [](const Path & file) { return Lowered(StemOf(file)); });
  const auto commonLengths = [&](bool atEnd) {
    std::vector<std::size_t> lengths{ 0 };
    for (std::size_t length = 1; length < stems[0].size() && lengths.size() < 2 * MostWays; ++length)
    {
      const auto cut = [&](const std::string & stem) { return atEnd ? stem.size() - length : length; };
      const auto affix = [&](const std::string & stem) {
        return std::string_view(stem).substr(atEnd ? cut(stem) : 0, length);
      };
      if (!HoldsNumber(affix(stems[0])) && std::all_of(stems.begin(), stems.end(), [&](const std::string & stem) {
            return stem.size() > length && affix(stem) == affix(stems[0]) && IsWordBoundary(stem, cut(stem));
          }))
      {
        lengths.push_back(length);
      }
    }
    return lengths;
  };
  std::vector<std::vector<std::string>> ways;
  const std::vector<std::size_t>        suffixes = commonLengths(true);
  for (const std::size_t prefix : commonLengths(false))
  {
    for (const std::size_t suffix : suffixes)
    {
      std::vector<std::string> keys;
      for (const std::string & stem : stems)
      {
        if (stem.size() > prefix + suffix)
        {
          keys.push_back(stem.substr(prefix, stem.size() - prefix - suffix));
        }
      }
      // What is left must still hold the file's number, if its name has one.
      const auto hasDigit = [](const std::string & text) { return text.find_first_of(Digits) != std::string::npos; };
      if (keys.size() == stems.size() && (stems.size() > 1 || hasDigit(keys[0]) == hasDigit(stems[0])) &&
          !Words(keys[0], Separators).empty())
      {
        ways.push_back(std::move(keys));
      }
    }
  }
  return ways;
}

/** For the companions that have one, their image. */
std::map<std::size_t, std::size_t>
Match(const std::map<std::string, std::size_t> & images, const std::vector<std::string> & companions)
{
  std::map<std::size_t, std::size_t> found;
  std::set<std::size_t>              used;
  for (std::size_t i = 0; i < companions.size(); ++i)
  {
    if (const auto image = images.find(companions[i]); image != images.end() && used.insert(image->second).second)
    {
      found[i] = image->second;
    }
  }
  return found;
}
} // namespace

FolderContents::FolderContents(const Path & folder)
  : m_Name(folder.string())
{
  std::vector<std::pair<std::string, Path>> found;
  for (const auto & entry : std::filesystem::directory_iterator(folder))
  {
    if (entry.path().filename().string()[0] != '.' && !entry.is_directory())
    {
      found.emplace_back(NaturalKey(entry.path()), entry.path());
    }
  }
  std::sort(found.begin(), found.end());
  for (const auto & [key, file] : found)
  {
    const Format format = FormatOf(file);
    if (format != Format::OmeCompanion && format != Format::Ilastik &&
        (format != Format::Unknown || !AdviceOnForeignFormat(file).empty()))
    {
      (format == Format::Unknown  ? foreign
       : format == Format::Hdf5   ? hdf5
       : format == Format::Labkit ? labelings
                                  : images)
        .push_back(file);
    }
  }
}

const std::vector<Path> &
FolderContents::Readable() const
{
  for (const std::vector<Path> * files : { &images, &hdf5, &labelings })
  {
    if (!files->empty())
    {
      return *files;
    }
  }
  const std::string advice = AdviceOnForeignFormat(m_Name);
  throw Error(m_Name,
              advice.empty() ? Text(" has no ", ReadFormats, " files.", foreign.empty() ? "" : " ", DescribeForeign())
                             : " is " + advice);
}

std::string
FolderContents::DescribeForeign() const
{
  constexpr std::size_t Shown = 5;
  std::string           names;
  for (std::size_t i = 0; i < std::min(foreign.size(), Shown); ++i)
  {
    names += (i == 0 ? "" : ", ") + foreign[i].filename().string();
  }
  return foreign.empty() ? ""
                         : Text("Skipped in ",
                                m_Name,
                                ": ",
                                names,
                                foreign.size() > Shown ? Text(" and ", foreign.size() - Shown, " more") : "",
                                ". ",
                                foreign[0].filename().string(),
                                " is ",
                                AdviceOnForeignFormat(foreign[0]));
}

std::vector<Path>
ListImages(const Path & folder)
{
  return FolderContents(folder).Readable();
}

std::map<std::string, std::size_t>
IndexByStem(const std::vector<Path> & files)
{
  std::map<std::string, std::size_t> index;
  for (std::size_t i = 0; i < files.size(); ++i)
  {
    if (const auto [entry, added] = index.emplace(StemOf(files[i]), i); !added)
    {
      throw Error(
        files[entry->second].string(), " and ", files[i].string(), " have the same stem. Rename or remove one.");
    }
  }
  return index;
}

std::vector<Path>
PairByName(const std::vector<Path> & images, const std::vector<Path> & companions, const Path & imageFolder)
{
  IndexByStem(companions);
  std::vector<std::string> stems(companions.size());
  std::transform(companions.begin(), companions.end(), stems.begin(), StemOf);
  auto best = Match(IndexByStem(images), stems);
  if (best.size() < companions.size())
  {
    const auto companionWays = Shortenings(companions);
    for (const std::vector<std::string> & imageKeys : Shortenings(images))
    {
      std::map<std::string, std::size_t> index;
      for (std::size_t i = 0; i < imageKeys.size(); ++i)
      {
        index.emplace(imageKeys[i], i);
      }
      for (std::size_t way = 0; way < companionWays.size() && index.size() == images.size(); ++way)
      {
        if (auto found = Match(index, companionWays[way]); found.size() > best.size())
        {
          best = std::move(found);
        }
      }
    }
  }
  std::vector<Path> paired(images.size());
  for (std::size_t i = 0; i < companions.size(); ++i)
  {
    if (best.count(i) == 0)
    {
      throw Error(companions[i].string(),
                  Text(" has no file of the same stem in ", imageFolder.string(), "."),
                  " Files pair up by their names, apart from the extension and a common start or end such as _mask; "
                  "rename or remove it.");
    }
    paired[best[i]] = companions[i];
  }
  return paired;
}

std::vector<Path>
LabelsAmong(const FolderContents & folder)
{
  if (!folder.labelings.empty())
  {
    return folder.labelings;
  }
  const std::vector<Path> & files = folder.Readable();
  std::set<std::string>     stems;
  std::transform(files.begin(), files.end(), std::inserter(stems, stems.end()), StemOf);
  const auto hasLabelWord = [](const Path & file) {
    static const auto known =
      Words("mask masks label labels seg segmentation gt truth groundtruth annotation annotations");
    const std::string stem = Lowered(StemOf(file));
    const auto        words = Words(stem, "_-. 0123456789");
    return IsSegmentationName(file) ||
           std::find_first_of(words.begin(), words.end(), known.begin(), known.end()) != words.end();
  };
  const auto extendsAnother = [&](const Path & file) {
    const std::string stem = StemOf(file);
    for (std::size_t at = stem.find_first_of(Separators); at != std::string::npos;
         at = stem.find_first_of(Separators, at + 1))
    {
      if (stems.count(stem.substr(0, at)) + stems.count(stem.substr(at + 1)) > 0)
      {
        return true;
      }
    }
    return false;
  };
  std::vector<Path> labels;
  std::copy_if(files.begin(), files.end(), std::back_inserter(labels), hasLabelWord);
  if (labels.empty() || labels.size() == files.size())
  {
    labels.clear();
    std::copy_if(files.begin(), files.end(), std::back_inserter(labels), extendsAnother);
  }
  return labels;
}
} // namespace stackseg
