package testcomponent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const messengerSPD = `<softpkg id="Messenger" name="Messenger"><author/>
  <propertyfile><localfile name="Messenger.prf.xml"/></propertyfile><descriptor><localfile name="Messenger.scd.xml"/></descriptor>
  <implementation id="cpp"><code type="Executable"><localfile name="Messenger"/><entrypoint>Messenger</entrypoint></code></implementation>
</softpkg>`

const messengerSCD = `<softwarecomponent>
  <corbaversion>2.2</corbaversion><componentrepid repid="IDL:CF/Resource:1.0"/><componenttype>resource</componenttype>
  <componentfeatures>
    <supportsinterface repid="IDL:CF/Resource:1.0" supportsname="Resource"/>
    <ports>
      <uses repid="IDL:ExtendedEvent/MessageEvent:1.0" usesname="messages_out"/>
      <uses repid="IDL:ExtendedEvent/MessageEvent:1.0" usesname="messages_in"/>
      <provides repid="IDL:ExtendedEvent/MessageEvent:1.0" providesname="messages_in"/>
    </ports>
  </componentfeatures>
  <interfaces/>
</softwarecomponent>`

// WriteMessengers writes into sdrroot a SAD of components Messenger_1 and so on, and returns its path there.
// Each has its port, messages_out or messages_in, connected to the event channel, unless port is "".
//
// Setting a messenger's property send makes it publish numbered messages, with text_bytes of text in each, until
// it has sent that many. The read-only sent counts its pushes, and failed those that raised an exception. heard
// counts the messages that came, last is the latest number, and disordered counts those that were damaged or out of order.
// packets counts those that its BulkIO port has sent.
func WriteMessengers(sdrroot, name string, count int, port, channel string) (string, error) {
	program, err := built()
	if err != nil {
		return "", err
	}
	code, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	var properties, instances, connections strings.Builder
	for i, id := range []string{"send", "text_bytes", "sent", "failed", "heard", "last", "disordered", "packets"} {
		mode := "readonly"
		if i < 2 {
			mode = "readwrite"
		}
		fmt.Fprintf(&properties, `<simple id=%q type="ulong" mode=%q><kind kindtype="configure"/></simple>`, id, mode)
	}
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&instances, `<componentplacement><componentfileref refid="file"/><componentinstantiation id="Messenger_%d"><usagename>Messenger_%[1]d</usagename>`+
			`<findcomponent><namingservice name="Messenger_%[1]d"/></findcomponent></componentinstantiation></componentplacement>`, i)
		if port != "" {
			fmt.Fprintf(&connections, `<connectinterface id="c%d"><usesport><usesidentifier>%s</usesidentifier><componentinstantiationref refid="Messenger_%[1]d"/></usesport>`+
				`<findby><domainfinder type="eventchannel" name=%[3]q/></findby></connectinterface>`, i, port, channel)
		}
	}
	sad, folder := "/waveforms/"+name+".sad.xml", "/components/Messenger/"
	for path, content := range map[string]string{
		folder + "Messenger": string(code), folder + "Messenger.spd.xml": messengerSPD, folder + "Messenger.scd.xml": messengerSCD,
		folder + "Messenger.prf.xml": "<properties>" + properties.String() + "</properties>",
		sad: fmt.Sprintf(`<softwareassembly id="DCE:%s" name=%[1]q><componentfiles><componentfile id="file" type="SPD"><localfile name="%sMessenger.spd.xml"/></componentfile></componentfiles>
<partitioning>%s</partitioning><assemblycontroller><componentinstantiationref refid="Messenger_1"/></assemblycontroller>
<connections>%s</connections></softwareassembly>`, name, folder, &instances, &connections),
	} {
		path = filepath.Join(sdrroot, "dom", path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
	}
	return sad, err
}
