<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Segmentation.StackSeg</category>
  <title>StackSeg Train</title>
  <description>Learns to segment a volume from segments that you drew on it, and saves a model for StackSeg Predict or the stackseg command. A few strokes for each segment, on a few slices, are enough to start. Include a segment for the background.</description>
  <version>@StackSeg_VERSION@</version>
  <license>Apache-2.0</license>
  <contributor>The StackSeg project</contributor>
  <parameters>
    <label>Training</label>
    <description>What to learn from, and where to save the model.</description>
    <image type="any">
      <name>image</name>
      <longflag>image</longflag>
      <label>Volume</label>
      <description>The grey or colour volume that the segments were drawn on.</description>
      <channel>input</channel>
    </image>
    <image type="label">
      <name>labels</name>
      <longflag>labels</longflag>
      <label>Segmentation</label>
      <description>Each segment becomes a class, with its name and colour. Segments may not overlap. A label map also serves.</description>
      <channel>input</channel>
    </image>
    <file fileExtensions=".chm">
      <name>model</name>
      <longflag>model</longflag>
      <label>Model file</label>
      <description>Where to save the model.</description>
      <channel>output</channel>
    </file>
    <boolean>
      <name>overwrite</name>
      <longflag>overwrite</longflag>
      <label>Replace the model file</label>
      <description>Without this, a file that exists is left alone and training does not start.</description>
      <default>false</default>
    </boolean>
    <string-enumeration>
      <name>preset</name>
      <longflag>preset</longflag>
      <label>Effort</label>
      <description>default is standard, which takes seconds. fast takes one, and accurate about two minutes. paper is the far larger model of the CHM paper.</description>
      <default>default</default>
      <element>default</element>
      <element>standard</element>
      <element>fast</element>
      <element>accurate</element>
      <element>paper</element>
    </string-enumeration>
  </parameters>
  <parameters>
    <label>Results</label>
    <description>What was learnt.</description>
    <string>
      <name>classes</name>
      <label>Classes</label>
      <description>The classes that the model tells apart.</description>
      <channel>output</channel>
    </string>
    <string>
      <name>heldBackScore</name>
      <label>Held-back F-value</label>
      <description>How well the model does on labelled voxels that it was not trained on, from 0 to 1.</description>
      <channel>output</channel>
    </string>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>How to read the labels, and how to look at the volume.</description>
    <string-enumeration>
      <name>unlabelled</name>
      <longflag>unlabelled</longflag>
      <label>Unlabelled value</label>
      <description>0: what lies outside the segments is not labelled yet. none: it is background, so the segments must be complete on every slice. default: 0 for several segments, none for a single one.</description>
      <default>default</default>
      <element>default</element>
      <element>0</element>
      <element>none</element>
    </string-enumeration>
    <string>
      <name>segment</name>
      <longflag>segment</longflag>
      <label>Only this segment</label>
      <description>The name of one segment to learn against all else; it may overlap the others. For a label map, its value. Leave it empty to learn every segment.</description>
    </string>
    <image type="label">
      <name>mask</name>
      <longflag>mask</longflag>
      <label>Mask</label>
      <description>Work only inside this segmentation or label map.</description>
      <channel>input</channel>
    </image>
    <string-enumeration>
      <name>dimensions</name>
      <longflag>dimensions</longflag>
      <label>Dimensions</label>
      <description>2: each slice alone. sections: with context from the neighbouring slices. 3: as a volume. default: 3 for near-isotropic voxels, else 2.</description>
      <default>default</default>
      <element>default</element>
      <element>2</element>
      <element>sections</element>
      <element>3</element>
    </string-enumeration>
    <integer>
      <name>seed</name>
      <longflag>seed</longflag>
      <label>Seed</label>
      <description>The same seed gives the same result.</description>
      <default>0</default>
    </integer>
  </parameters>
</executable>
