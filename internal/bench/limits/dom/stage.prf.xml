<properties>
  <simple id="gain" type="double"><value>1</value><kind kindtype="property"/></simple>
  <simple id="mode" type="string"><value>linear</value><kind kindtype="property"/></simple>
</properties>
