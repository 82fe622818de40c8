<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Segmentation.StackSeg</category>
  <title>StackSeg Measure</title>
  <description>Measures each object in a segmentation or label map: volume, surface, place, shape and intensity.</description>
  <version>@StackSeg_VERSION@</version>
  <license>Apache-2.0</license>
  <contributor>The StackSeg project</contributor>
  <parameters>
    <label>Input</label>
    <description>What to measure.</description>
    <image type="label">
      <name>labels</name>
      <longflag>labels</longflag>
      <label>Segmentation</label>
      <description>A segmentation, or a label map of ids or classes.</description>
      <channel>input</channel>
    </image>
    <image type="any">
      <name>image</name>
      <longflag>image</longflag>
      <label>Volume</label>
      <description>Optional: for intensities, and the pictures in the report.</description>
      <channel>input</channel>
    </image>
  </parameters>
  <parameters>
    <label>Output</label>
    <description>Choose any.</description>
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
