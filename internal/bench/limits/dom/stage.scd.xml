<softwarecomponent>
  <componentrepid repid="IDL:CF/Resource:1.0"/>
  <componenttype>resource</componenttype>
  <componentfeatures>
    <supportsinterface repid="IDL:CF/Resource:1.0" supportsname="Resource"/>
    <ports>
      <provides repid="IDL:BULKIO/dataFloat:1.0" providesname="dataFloat_in"/>
      <uses repid="IDL:BULKIO/dataFloat:1.0" usesname="dataFloat_out"/>
    </ports>
  </componentfeatures>
</softwarecomponent>
