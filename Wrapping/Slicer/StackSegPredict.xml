<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Segmentation.StackSeg</category>
  <title>StackSeg Predict</title>
  <description>Segments a volume with a model from StackSeg Train, the stackseg command or its viewer. The segments get the names and colours that the model was trained with.</description>
  <version>@StackSeg_VERSION@</version>
  <license>Apache-2.0</license>
  <contributor>The StackSeg project</contributor>
  <parameters>
    <label>Input</label>
    <description>What to segment, and with which model.</description>
    <image type="any">
      <name>image</name>
      <longflag>image</longflag>
      <label>Volume</label>
      <description>A volume of the same kind as the model was trained on.</description>
      <channel>input</channel>
    </image>
    <file fileExtensions=".chm">
      <name>model</name>
      <longflag>model</longflag>
      <label>Model file</label>
      <description>A trained model.</description>
      <channel>input</channel>
    </file>
  </parameters>
  <parameters>
    <label>Output</label>
    <description>Choose at least one.</description>
    <image type="label" fileExtensions=".seg.nrrd">
      <name>labels</name>
      <longflag>labels</longflag>
      <label>Segmentation</label>
      <description>The likeliest class of each voxel. Create a new segmentation: all that the chosen one holds is replaced.</description>
      <channel>output</channel>
    </image>
    <image type="scalar">
      <name>uncertainty</name>
      <longflag>uncertainty</longflag>
      <label>Uncertainty</label>
      <description>From 0 to 255: how close the two likeliest classes are. Label where it is high, and train again.</description>
      <channel>output</channel>
    </image>
    <image type="any">
      <name>probability</name>
      <longflag>probability</longflag>
      <label>Probability</label>
      <description>From 0 to 255. Choose a vector volume, for a component per class; if the model was trained on only one segment by name, choose a scalar volume.</description>
      <channel>output</channel>
    </image>
    <string>
      <name>classes</name>
      <label>Classes</label>
      <description>The model's classes, in the order of the probability's components.</description>
      <channel>output</channel>
    </string>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>A mask, and what to do if the volume's spacing is over 20 % off the model's.</description>
    <image type="label">
      <name>mask</name>
      <longflag>mask</longflag>
      <label>Mask</label>
      <description>Work only inside this segmentation or label map.</description>
      <channel>input</channel>
    </image>
    <boolean>
      <name>resample</name>
      <longflag>resample</longflag>
      <label>Resample</label>
      <description>Scale the volume to the model's spacing. The outputs stay on the volume's own grid.</description>
      <default>false</default>
    </boolean>
    <boolean>
      <name>ignoreSpacing</name>
      <longflag>ignoreSpacing</longflag>
      <label>Ignore spacing</label>
      <description>Run the model as it is. Use this where the spacings differ only because Slicer took nanometres or micrometres for millimetres.</description>
      <default>false</default>
    </boolean>
  </parameters>
</executable>
