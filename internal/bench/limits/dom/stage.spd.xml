<softpkg id="DCE:stage" name="stage">
  <propertyfile><localfile name="stage.prf.xml"/></propertyfile>
  <descriptor><localfile name="stage.scd.xml"/></descriptor>
  <implementation id="script"><code type="Executable"><localfile name="stage"/><entrypoint>stage</entrypoint></code></implementation>
</softpkg>
