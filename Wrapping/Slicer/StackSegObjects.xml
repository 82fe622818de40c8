<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Segmentation.StackSeg</category>
  <title>StackSeg Objects</title>
  <description>Turns the probability of separate objects, such as nuclei or mitochondria, into a label map, a table and surfaces. Touching objects are split, and specks dropped.</description>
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
      <description>Of the objects, from 0 to 255; or a mask.</description>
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
    <description>Choose any.</description>
    <image type="label">
      <name>labels</name>
      <longflag>labels</longflag>
      <label>Label map</label>
      <description>An id for each object.</description>
      <channel>output</channel>
    </image>
    <table fileExtensions=".csv">
      <name>table</name>
      <longflag>table</longflag>
      <label>Table</label>
      <description>A row for each object: its size, place and shape.</description>
      <channel>output</channel>
    </table>
    <geometry type="model" fileExtensions=".ply">
      <name>mesh</name>
      <longflag>mesh</longflag>
      <label>Surfaces</label>
      <description>One model with the smoothed surfaces of all objects.</description>
      <channel>output</channel>
    </geometry>
    <file fileExtensions=".html">
      <name>report</name>
      <longflag>report</longflag>
      <label>Report file</label>
      <description>A page with overlays, histograms and a gallery, for any browser.</description>
      <channel>output</channel>
    </file>
    <boolean>
      <name>replaceReport</name>
      <longflag>replaceReport</longflag>
      <label>Replace the report file</label>
      <description>Otherwise an existing file is left alone.</description>
      <default>false</default>
    </boolean>
    <string>
      <name>count</name>
      <label>Objects</label>
      <description>How many there are.</description>
      <channel>output</channel>
    </string>
  </parameters>
</executable>
