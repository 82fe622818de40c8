// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "SpillStore.h"

#include "stackseg/Meshes.h"
#include "stackseg/ObjectTable.h"

#include "itkByteSwapper.h"
#include "itksys/SystemTools.hxx"

#include <cmath>
#include <cstring>

namespace stackseg
{
namespace
{
std::string
ExtensionOf(const std::filesystem::path & name)
{
  return itksys::SystemTools::LowerCase(name.extension().string());
}

/** Puts numbers one after another, least byte first, into bytes that have room for them. */
class Packer
{
public:
  explicit Packer(std::string & bytes)
    : m_Next(bytes.data())
  {}

  template <typename... TNumbers>
  void
  operator()(TNumbers... numbers)
  {
    (Put(numbers), ...);
  }

private:
  template <typename TNumber>
  void
  Put(TNumber number)
  {
    itk::ByteSwapper<TNumber>::SwapFromSystemToLittleEndian(&number);
    std::memcpy(m_Next, &number, sizeof number);
    m_Next += sizeof number;
  }

  char * m_Next;
};

/** What the three formats' writers share. */
struct MeshOutput
{
  const ObjectMap &    objects;
  const Measurements & measured;
  const Resources &    resources;
  const Progress &     progress;
  std::ostream &       file;

  /** For each id, the vertices of the objects before it; and last, of all. */
  std::vector<Index> verticesBefore;

  /** 3D Slicer looks for "SPACE=", and without it may take the axes for others. */
  std::string
  Comment() const
  {
    std::string unit = "voxels";
    if (const double nanometres = MeshGeometry(measured).unit; measured.hasUnits)
    {
      unit = nanometres == 1e6   ? "mm"
             : nanometres == 1e3 ? "um"
             : nanometres == 1   ? "nm"
                                 : Text("units of ", nanometres, " nm");
    }
    return Text("StackSeg objects, in ", unit, ". SPACE=LPS");
  }

  void
  RequireCountable(Index count) const
  {
    if (count > std::numeric_limits<std::int32_t>::max())
    {
      throw Error(
        "the meshes of ", measured.info.shape.name, " are larger than their format can number. Mesh a part of it.");
    }
  }

  void
  Write(std::string_view bytes)
  {
    file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  }
};

/** All vertices come before all triangles, so those wait in a store. */
void
WritePly(MeshOutput & output)
{
  const ObjectMap & objects = output.objects;
  const bool        idsFit = std::all_of(
    objects.userIds.begin(), objects.userIds.end(), [](std::int64_t id) { return CanHold(ScalarType::UInt32, id); });
  const Index     vertexBytes = idsFit ? 19 : 23;
  constexpr Index TriangleBytes = 13;
  const Index     vertices = output.verticesBefore.back();
  output.RequireCountable(vertices);
  const auto header = [&](Index faces) { // Of one length, whatever their number.
    const std::string count = std::to_string(faces);
    return Text("ply\nformat binary_little_endian 1.0\ncomment ",
                output.Comment(),
                std::string(20 - count.size(), ' '),
                "\nelement vertex ",
                vertices,
                "\nproperty float x\nproperty float y\nproperty float z\nproperty ",
                idsFit ? "uint" : "double",
                " id\nproperty uchar red\nproperty uchar green\nproperty uchar blue\nelement face ",
                count,
                "\nproperty list uchar int vertex_indices\nend_header\n");
  };
  SpillStore triangles(std::min(output.resources.memory / 16, 64 * MiB));
  output.Write(header(0));
  const auto prepare = [&](RegionId id, const Mesh & mesh) {
    std::string bytes(mesh.vertices.size() * vertexBytes + mesh.triangles.size() * TriangleBytes, '\0');
    Packer      pack(bytes);
    const auto  colour = ColourOfId(objects.UserId(id));
    for (const auto & [x, y, z] : mesh.vertices)
    {
      pack(x, y, z);
      idsFit ? pack(static_cast<std::uint32_t>(objects.UserId(id))) : pack(static_cast<double>(objects.UserId(id)));
      pack(colour[0], colour[1], colour[2]);
    }
    const auto before = static_cast<std::uint32_t>(output.verticesBefore[id]);
    for (const auto & [a, b, c] : mesh.triangles)
    {
      pack(std::uint8_t{ 3 }, before + a, before + b, before + c);
    }
    return bytes;
  };
  const auto take = [&](RegionId id, const std::string & bytes) {
    const std::size_t split = output.measured.objects[id].faces * vertexBytes;
    output.Write(std::string_view(bytes).substr(0, split));
    triangles.Append(bytes.data() + split, static_cast<Index>(bytes.size() - split));
  };
  MakeMeshes(objects, output.measured, output.resources, prepare, take, output.progress);
  std::string part;
  for (Index place = 0; place < triangles.Size(); place += MiB)
  {
    part.resize(std::min(MiB, triangles.Size() - place));
    triangles.Read(place, static_cast<Index>(part.size()), part.data());
    output.Write(part);
  }
  output.file.seekp(0);
  output.Write(header(triangles.Size() / TriangleBytes));
}

/** A triangle's two spare bytes take the low 16 bits of its object's id. */
void
WriteStl(MeshOutput & output)
{
  constexpr Index HeaderBytes = 80;
  constexpr Index TriangleBytes = 50;
  output.RequireCountable(output.verticesBefore.back());
  std::string header = output.Comment();
  header.resize(HeaderBytes + 4, ' ');
  output.Write(header);
  const auto prepare = [&](RegionId id, const Mesh & mesh) {
    std::string bytes(mesh.triangles.size() * TriangleBytes, '\0');
    Packer      pack(bytes);
    for (const auto & corners : mesh.triangles)
    {
      const auto side = [&](int corner, int axis) {
        return double{ mesh.vertices[corners[corner]][axis % 3] } - mesh.vertices[corners[0]][axis % 3];
      };
      Triple normal;
      for (int axis = 0; axis < 3; ++axis)
      {
        normal[axis] = side(1, axis + 1) * side(2, axis + 2) - side(1, axis + 2) * side(2, axis + 1);
      }
      const double length = std::sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
      for (const double part : normal)
      {
        pack(static_cast<float>(length > 0 ? part / length : 0));
      }
      for (const std::uint32_t corner : corners)
      {
        pack(mesh.vertices[corner][0], mesh.vertices[corner][1], mesh.vertices[corner][2]);
      }
      pack(static_cast<std::uint16_t>(output.objects.UserId(id)));
    }
    return bytes;
  };
  Index triangles = 0;
  MakeMeshes(
    output.objects,
    output.measured,
    output.resources,
    prepare,
    [&](RegionId, const std::string & bytes) {
      output.Write(bytes);
      triangles += static_cast<Index>(bytes.size()) / TriangleBytes;
    },
    output.progress);
  std::string count(4, '\0');
  Packer{ count }(static_cast<std::uint32_t>(triangles));
  output.file.seekp(HeaderBytes);
  output.Write(count);
}

/** Each object is a group, named for its id. */
void
WriteObj(MeshOutput & output)
{
  output.Write(Text("# ", output.Comment(), '\n'));
  const auto prepare = [&](RegionId id, const Mesh & mesh) {
    std::string text = Text("o ", output.objects.UserId(id), "\ng ", output.objects.UserId(id), '\n');
    for (const auto & vertex : mesh.vertices)
    {
      text += 'v';
      for (const float part : vertex)
      {
        AppendNumber(text += ' ', part, 9);
      }
      text += '\n';
    }
    for (const auto & corners : mesh.triangles)
    {
      text += 'f';
      for (const std::uint32_t corner : corners)
      {
        (text += ' ') += std::to_string(output.verticesBefore[id] + corner + 1);
      }
      text += '\n';
    }
    return text;
  };
  MakeMeshes(
    output.objects,
    output.measured,
    output.resources,
    prepare,
    [&](RegionId, const std::string & text) { output.Write(text); },
    output.progress);
}
} // namespace

void
RequireMeshName(const std::filesystem::path & name)
{
  if (const std::string extension = ExtensionOf(name);
      extension != ".ply" && extension != ".stl" && extension != ".obj")
  {
    throw UsageError(
      "cannot tell the format of ", name.string(), ". Let ", Option("mesh"), " end in .ply, .stl or .obj.");
  }
}

void
WriteMeshes(const ObjectMap &             objects,
            const Measurements &          measured,
            std::ostream &                stream,
            const std::filesystem::path & name,
            const Resources &             resources,
            const Progress &              progress)
{
  RequireMeshName(name);
  MeshOutput output{ objects, measured, resources, progress, stream, { 0 } };
  for (const ObjectSums & sums : measured.objects)
  {
    output.verticesBefore.push_back(output.verticesBefore.back() + sums.faces);
  }
  const std::string extension = ExtensionOf(name);
  (extension == ".ply" ? WritePly : extension == ".stl" ? WriteStl : WriteObj)(output);
}
} // namespace stackseg
