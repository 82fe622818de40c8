#include "Learner.h"

#include "stackseg/Job.h"
#include "stackseg/MemoryStorage.h"

namespace stackseg::view
{
namespace
{
/** Some sections of a stack, as a stack of their own. Training on the painted ones costs the same in any image. */
class ChosenSections : public PixelSource
{
public:
  ChosenSections(std::shared_ptr<PixelSource> whole, std::vector<Index> sections)
    : m_Whole(std::move(whole))
    , m_Sections(std::move(sections))
    , m_Shape(m_Whole->Shape())
  {
    m_Shape.size[2] = static_cast<Index>(m_Sections.size());
  }

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const PixelBuffer pixels = m_Store.Shape(m_Shape.type, m_Shape.channels, box);
    for (Index z = box.lo[2]; z < box.hi[2]; ++z)
    {
      PixelBuffer section = m_Whole->Fetch(box.Section(m_Sections[z]));
      section.box = RelativeTo(section.box, { 0, 0, m_Sections[z] - z });
      CopyPixels(section, pixels, box.Section(z));
    }
    return pixels;
  }

private:
  std::shared_ptr<PixelSource> m_Whole;
  std::vector<Index>           m_Sections;
  ImageShape                   m_Shape;
  PixelStore                   m_Store;
};

Model
Train(const Scene & scene, const Tiles & tiles, const std::vector<Segment> & brushes, const Progress & progress)
{
  std::vector<Index> sections;
  for (auto tile = tiles.begin(); tile != tiles.end(); tile = tiles.lower_bound({ tile->first[0] + 1, 0, 0 }))
  {
    sections.push_back(tile->first[0]);
  }
  if (sections.empty())
  {
    throw Error("Paint two or more classes first: press 1 and drag over one, then 2 and drag over another.");
  }
  const auto chosen = [&sections](const std::shared_ptr<PixelSource> & whole) {
    MemoryImage image;
    image.open = [whole, &sections] { return std::make_shared<ChosenSections>(whole, sections); };
    image.info.shape = image.open()->Shape();
    return image;
  };
  MemoryStorage storage;
  storage.images["the image"] = { chosen(scene.Inputs().OpenImage(0)) };
  storage.images["the strokes"] = { chosen(std::make_shared<TileSource>(tiles, scene.Info().shape)) };
  storage.images["the strokes"][0].info.segments = brushes;

  const auto job = MakeJob("train");
  for (const auto & [option, value] : { std::pair{ "image", "the image" },
                                        { "labels", "the strokes" },
                                        { "model", "the model" },
                                        { "unlabelled", "0" },
                                        { "dimensions", "2" } })
  {
    job->Options().Set(option, value);
  }
  JobHost host;
  host.note = [&scene](const Note & note) { scene.Notes().Add(note); };
  host.progress = [&progress](const JobProgress & done) { progress(done.ofJob); };
  job->Run(storage, host);
  return std::make_shared<Cascade>(Cascade::Decode(storage.files.at("the model"), "the model"));
}
} // namespace

Learner::~Learner()
{
  Stop();
}

void
Learner::Stop()
{
  m_Stopping = true;
  m_Job = {}; // Waits for the job, which gives up at its next report.
  m_Stopping = false;
}

void
Learner::Start(const Scene & scene, const Tiles & tiles, const std::vector<Segment> & brushes)
{
  Stop();
  m_Done = 0;
  m_Job = std::async(std::launch::async, Train, std::cref(scene), tiles, brushes, [this](double done) {
    m_Done = done;
    if (m_Stopping)
    {
      throw Error("training was stopped.");
    }
  });
}

Model
Learner::Take()
{
  return Busy() && m_Job.wait_for(std::chrono::seconds(0)) == std::future_status::ready ? m_Job.get() : nullptr;
}
} // namespace stackseg::view
