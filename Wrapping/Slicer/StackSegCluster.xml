<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Segmentation.StackSeg</category>
  <title>StackSeg Cluster</title>
  <description>Divides a volume into regions of like brightness or texture, without labels, by possibilistic fuzzy local information c-means (PFLICM).</description>
  <version>@StackSeg_VERSION@</version>
  <license>Apache-2.0</license>
  <contributor>The StackSeg project</contributor>
  <parameters>
    <label>Input</label>
    <description>What to divide, and into how many kinds of region.</description>
    <image type="any">
      <name>image</name>
      <longflag>image</longflag>
      <label>Volume</label>
      <description>A grey or colour volume.</description>
      <channel>input</channel>
    </image>
    <integer>
      <name>clusters</name>
      <longflag>clusters</longflag>
      <label>Clusters</label>
      <description>How many phases or textures to tell apart.</description>
      <default>3</default>
      <constraints>
        <minimum>2</minimum>
        <maximum>32</maximum>
        <step>1</step>
      </constraints>
    </integer>
    <boolean>
      <name>findCount</name>
      <longflag>findCount</longflag>
      <label>Find the number</label>
      <description>Make as many clusters as stand apart, whatever is set above.</description>
      <default>false</default>
    </boolean>
    <string-enumeration>
      <name>look_for</name>
      <longflag>look_for</longflag>
      <label>Look for</label>
      <description>Phases differ in brightness or colour, and textures in pattern. auto tries both.</description>
      <default>auto</default>
      <element>auto</element>
      <element>textures</element>
      <element>phases</element>
    </string-enumeration>
  </parameters>
  <parameters>
    <label>Output</label>
    <description>Choose at least one.</description>
    <image type="label" fileExtensions=".seg.nrrd">
      <name>labels</name>
      <longflag>labels</longflag>
      <label>Segmentation</label>
      <description>A segment for each cluster. Create a new segmentation: all that the chosen one holds is replaced.</description>
      <channel>output</channel>
    </image>
    <image type="vector">
      <name>membership</name>
      <longflag>membership</longflag>
      <label>Membership</label>
      <description>From 0 to 255, with a component per cluster: how each voxel is shared among the clusters.</description>
      <channel>output</channel>
    </image>
    <image type="vector">
      <name>typicality</name>
      <longflag>typicality</longflag>
      <label>Typicality</label>
      <description>From 0 to 255, with a component per cluster: how typical each voxel is of it. Outliers are low in all components.</description>
      <channel>output</channel>
    </image>
    <integer>
      <name>clustersFound</name>
      <label>Clusters found</label>
      <description>How many clusters there are.</description>
      <channel>output</channel>
    </integer>
    <string>
      <name>verdict</name>
      <label>Verdict</label>
      <description>How well the clusters are separated.</description>
      <channel>output</channel>
    </string>
    <string>
      <name>shares</name>
      <label>Shares</label>
      <description>How much of the volume each cluster has.</description>
      <channel>output</channel>
    </string>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>The algorithm and its features.</description>
    <image type="label">
      <name>mask</name>
      <longflag>mask</longflag>
      <label>Mask</label>
      <description>Work only inside this segmentation or label map.</description>
      <channel>input</channel>
    </image>
    <string-enumeration>
      <name>method</name>
      <longflag>method</longflag>
      <label>Method</label>
      <description>pflicm weighs both neighbours and outliers; flicm only neighbours, pfcm only outliers, fcm and kmeans neither.</description>
      <default>pflicm</default>
      <element>pflicm</element>
      <element>flicm</element>
      <element>pfcm</element>
      <element>fcm</element>
      <element>kmeans</element>
    </string-enumeration>
    <string>
      <name>features</name>
      <longflag>features</longflag>
      <label>Features</label>
      <description>Texture features, as in gabor:6,lbp. Leave it empty for the default set.</description>
    </string>
    <string-enumeration>
      <name>dimensions</name>
      <longflag>dimensions</longflag>
      <label>Dimensions</label>
      <description>2: within slices. 3: through the volume. default: 3 for near-isotropic voxels, else 2.</description>
      <default>default</default>
      <element>default</element>
      <element>2</element>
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
