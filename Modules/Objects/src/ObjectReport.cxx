// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ReportFigures.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
constexpr std::size_t Overlays = 4;
constexpr Index       OverlaySide = 640;
constexpr std::size_t GallerySize = 12;
constexpr Index       GallerySide = 200;

constexpr const char * Style = R"(
body{font:16px/1.45 system-ui,sans-serif;color:#1d2430;background:#fff;max-width:1100px;margin:0 auto;padding:1em 1.5em 3em}
h1{margin-bottom:0;overflow-wrap:anywhere}h2{margin:1.6em 0 .4em;font-size:1.2em}p{margin:.4em 0 .8em}
.table{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}
th,td{padding:.35em .8em;text-align:right;border-bottom:1px solid #d5dae1}th:first-child,td:first-child{text-align:left;padding-left:0}
.wide,.small{display:grid;gap:1em;grid-template-columns:repeat(auto-fill,minmax(min(380px,100%),1fr))}
.small{grid-template-columns:repeat(auto-fill,minmax(150px,1fr))}
figure{margin:0;break-inside:avoid}figure div{position:relative}figcaption{font-size:.85em;color:#4a5565;overflow-wrap:anywhere}
img{display:block;width:100%;image-rendering:pixelated}
.bar{position:absolute;left:4%;bottom:4%;border-bottom:4px solid #fff;color:#fff;font-size:.8em;font-weight:600;white-space:nowrap;filter:drop-shadow(0 0 1px #000) drop-shadow(0 0 1px #000)}
svg{font-size:12px;text-anchor:middle;fill:#1d2430}.data{fill:#3f7cc0}.axis{fill:none;stroke:#4a5565}
pre{background:#f2f4f7;padding:.8em;white-space:pre-wrap;overflow-wrap:anywhere}
)";

/** A square around an object in the section of its centre, as far as the image allows. */
Box
SquareAround(const ObjectSums & sums, const ObjectMap & objects, RegionId id)
{
  const Box bounds = sums.Bounds();
  Box       square = bounds.Section(std::llround(sums.Centre()[2]));
  RunRows   rows;
  objects.ids.Read(square, rows);
  if (std::none_of(rows.runs.begin(), rows.runs.end(), [id](const Run & run) { return run.id == id; }))
  {
    square = bounds.Section(bounds.lo[2]); // It is in pieces, with none there.
  }
  const Index side = std::max(bounds.Size(0), bounds.Size(1)) * 5 / 4 + 16;
  for (int axis = 0; axis < 2; ++axis)
  {
    const Index size = objects.ids.Size()[axis];
    const Index from =
      std::clamp<Index>((bounds.lo[axis] + bounds.hi[axis] - side) / 2, 0, std::max<Index>(size - side, 0));
    square = square.With(axis, from, std::min(from + side, size));
  }
  return square;
}

/** The objects that rank among a gallery's first, with their ranks. */
template <typename TRank>
std::multimap<double, RegionId>
Entrants(const std::multimap<double, std::string> & gallery, RegionId count, const TRank & rankOf)
{
  std::multimap<double, RegionId> best;
  for (const auto & entry : gallery)
  {
    best.emplace(entry.first, 0);
  }
  for (RegionId id = 1; id <= count; ++id)
  {
    if (const double rank = rankOf(id); best.size() < GallerySize || rank < best.rbegin()->first)
    {
      best.emplace(rank, id);
    }
    if (best.size() > GallerySize)
    {
      best.erase(std::prev(best.end()));
    }
  }
  return best;
}

template <typename TFigures, typename TText>
std::string
Section(const std::string & heading,
        const std::string & lead,
        const char *        layout,
        const TFigures &    figures,
        const TText &       textOf)
{
  std::string html;
  for (const auto & figure : figures)
  {
    html += textOf(figure);
  }
  return html.empty() ? ""
                      : Text("<h2>", heading, "</h2>\n<p>", lead, "</p>\n<div class=", layout, '>', html, "</div>\n");
}
} // namespace

void
ObjectReport::Add(const std::string &  name,
                  const ObjectMap &    objects,
                  const Measurements & measured,
                  const Backdrop &     backdrop)
{
  const ImageShape & shape = measured.info.shape;
  const std::string  place = name.empty() ? "" : name + ", ";
  const bool         isVolume = measured.dimensions == 3;
  m_Grid = m_Images > 1 ? Text(m_Images, " images")
                        : Text(Describe(shape.size), " voxels; voxel size ", DescribeVoxelSize(shape.voxelSize));
  m_SizeUnit = !measured.hasUnits ? (isVolume ? "voxels" : "pixels") : isVolume ? "µm³" : "µm²";
  m_Dimensions = measured.dimensions;
  m_HasProbabilities = !objects.probabilities.empty();
  m_Voxels += measured.voxels;
  for (const auto & [value, totals] : measured.classes)
  {
    ClassSummary & summary = m_Classes[value];
    summary.name = value == 0                       ? "Objects"
                   : measured.NameOf(value).empty() ? Text("Class ", value)
                                                    : measured.NameOf(value);
    summary.voxels += totals.voxels;
    for (Index z = 0; m_Images == 1 && shape.size[2] > 1 && z < shape.size[2]; ++z)
    {
      summary.profile.push_back(static_cast<double>(totals.profile[z]) /
                                static_cast<double>(std::max<Index>(measured.sectionVoxels[z], 1)));
    }
  }
  const auto sizeOf = [&](RegionId id) {
    return static_cast<double>(measured.objects[id].voxels) * measured.VoxelVolume();
  };
  for (RegionId id = 1; id <= objects.count; ++id)
  {
    ClassSummary & summary = m_Classes[objects.classes.empty() ? 0 : objects.classes[id]];
    summary.sizes.push_back(sizeOf(id));
    summary.atEdge += measured.TouchesEdge(id);
  }

  // Pictures are drawn in the order of their sections, in which files are read quickest.
  std::multimap<Index, std::function<void()>> drawings;
  const Index sections = std::min<Index>(shape.size[2], m_Images > 1 ? m_Overlays.size() < Overlays : Overlays);
  for (Index i = 0; i < sections; ++i)
  {
    const Index z = (2 * i + 1) * shape.size[2] / (2 * sections);
    drawings.emplace(z, [&, z] {
      const std::string caption = shape.size[2] > 1 ? Text(place, "section ", z) : name;
      m_Overlays.push_back(
        OverlayFigure(objects, measured, backdrop, Box::OfSize(shape.size).Section(z), OverlaySide, 0, caption));
    });
  }
  const auto enter = [&](Gallery & gallery, const std::function<double(RegionId)> & rankOf, const char * rankName) {
    for (const auto & entrant : Entrants(gallery, objects.count, rankOf))
    {
      if (const RegionId id = entrant.second; id != 0)
      {
        const Box         square = SquareAround(measured.objects[id], objects, id);
        const std::string caption = Text(place,
                                         "id ",
                                         objects.UserId(id),
                                         ": ",
                                         Rounded(sizeOf(id)),
                                         ' ',
                                         m_SizeUnit,
                                         rankName != nullptr ? Text(", ", rankName, ' ', Rounded(entrant.first)) : "",
                                         shape.size[2] > 1 ? Text(", section ", square.lo[2]) : "");
        drawings.emplace(square.lo[2], [&, &into = gallery, rank = entrant.first, id, square, caption] {
          into.emplace(rank, OverlayFigure(objects, measured, backdrop, square, GallerySide, id, caption));
          if (into.size() > GallerySize)
          {
            into.erase(std::prev(into.end()));
          }
        });
      }
    }
  };
  enter(m_Largest, [&](RegionId id) { return -sizeOf(id); }, nullptr);
  enter(
    m_Doubtful,
    [&](RegionId id) { return m_HasProbabilities ? objects.probabilities[id] : measured.Sphericity(id); },
    m_HasProbabilities ? "probability"
    : isVolume         ? "sphericity"
                       : "roundness");
  for (const auto & drawing : drawings)
  {
    drawing.second();
  }
}

std::string
ObjectReport::Html(const std::string & title, const std::string & command, const std::vector<std::string> & notes) const
{
  const std::string        size = Text(m_Dimensions == 3 ? "Volume" : "Area", " (", m_SizeUnit, ')');
  std::string              rows;
  std::vector<std::string> charts;
  for (const auto & [value, summary] : m_Classes)
  {
    std::vector<double> sizes = summary.sizes;
    if (sizes.empty() && m_Classes.size() > 1)
    {
      continue;
    }
    std::sort(sizes.begin(), sizes.end());
    const std::size_t count = sizes.size();
    const double      total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
    rows += Text("<tr><td>",
                 EscapeHtml(summary.name),
                 "<td>",
                 count,
                 "<td>",
                 summary.atEdge,
                 "<td>",
                 Rounded(100 * static_cast<double>(summary.voxels) / static_cast<double>(std::max<Index>(m_Voxels, 1))),
                 " %<td>",
                 Rounded(total));
    if (count == 0)
    {
      rows += "<td>–<td>–<td>–<td>–\n";
      continue;
    }
    rows += Text("<td>",
                 Rounded(total / static_cast<double>(count)),
                 "<td>",
                 Rounded((sizes[count / 2] + sizes[(count - 1) / 2]) / 2),
                 "<td>",
                 Rounded(sizes.front()),
                 "<td>",
                 Rounded(sizes.back()),
                 '\n');
    charts.push_back(HistogramFigure(sizes, size, summary.name + ": sizes"));
    if (!summary.profile.empty())
    {
      charts.push_back(ProfileFigure(summary.profile, summary.name + ": share of each section"));
    }
  }
  const auto  itself = [](const std::string & figure) { return figure; };
  const auto  ranked = [](const auto & entry) { return entry.second; };
  std::string remarks;
  for (const std::string & note : notes)
  {
    remarks += Text("<p>", EscapeHtml(note), "</p>\n");
  }
  return Text(
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport "
    "content='width=device-width,initial-scale=1'>\n<title>",
    EscapeHtml(title),
    "</title>\n<style>",
    Style,
    "</style>\n<h1>",
    EscapeHtml(title),
    "</h1>\n<p>",
    EscapeHtml(m_Grid),
    "</p>\n<div class=table><table>\n<tr><th rowspan=2><th rowspan=2>Count<th rowspan=2>At the edge<th rowspan=2>",
    m_Dimensions == 3 ? "Volume" : "Area",
    " fraction<th colspan=5 style='text-align:center'>",
    size,
    "\n<tr><th style='text-align:right;padding-left:.8em'>Total<th>Mean<th>Median<th>Smallest<th>Largest\n",
    rows,
    "</table></div>\n",
    Section("Overlays", "Each object has a colour of its own.", "wide", m_Overlays, itself),
    Section("Distributions",
            "Objects at the image's edge are cut, and count with the part that is in it.",
            "wide",
            charts,
            itself),
    Section("The largest objects", "Look for several that were taken for one.", "small", m_Largest, ranked),
    Section("The most doubtful objects",
            m_HasProbabilities ? "These have the lowest mean probability." : "These are the least round.",
            "small",
            m_Doubtful,
            ranked),
    "<h2>How this was made</h2>\n<pre>",
    EscapeHtml(command),
    "</pre>\n",
    remarks,
    "</html>\n");
}
} // namespace stackseg
