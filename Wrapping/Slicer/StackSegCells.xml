<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Segmentation.StackSeg</category>
  <title>StackSeg Cells</title>
  <description>Labels the cells that a membrane probability encloses, and closes small gaps in the membranes.</description>
  <version>@StackSeg_VERSION@</version>
  <license>Apache-2.0</license>
  <contributor>The StackSeg project</contributor>
  <parameters>
    <label>Input</label>
    <description>What StackSeg Predict gave.</description>
    <image type="any">
      <name>probability</name>
      <longflag>probability</longflag>
      <label>Probability</label>
      <description>Of the membranes, from 0 to 255.</description>
      <channel>input</channel>
    </image>
    <file fileExtensions=".chm">
      <name>model</name>
      <longflag>model</longflag>
      <label>Model file</label>
      <description>The model that made the probability. It knows the size of its training objects, and whether it has learnt their borders.</description>
      <channel>input</channel>
    </file>
  </parameters>
  <parameters>
    <label>Output</label>
    <description>The cells.</description>
    <image type="label">
      <name>labels</name>
      <longflag>labels</longflag>
      <label>Label map</label>
      <description>An id for each cell.</description>
      <channel>output</channel>
    </image>
    <string>
      <name>count</name>
      <label>Cells</label>
      <description>How many there are.</description>
      <channel>output</channel>
    </string>
  </parameters>
</executable>
