package server

// operation is what the routes and their types do not tell of themselves.
type operation struct {
	id, summary string
	query       []parameter
	// sends and returns are the media types of bodies that are not JSON of a Go type.
	sends, returns string
}

// isStream reports whether the request and its answer go on at the same time, so that neither can be recorded.
func (o operation) isStream() bool { return o.sends != "" && o.returns != "" }

type parameter struct{ name, kind, meaning string }

var operations = map[string]operation{
	"GET /healthz": {id: "getHealth", summary: "Tell whether the domain answers and can write to its store"},
	"GET /metrics": {id: "scrape", summary: "Export the domain to Prometheus", returns: "text/plain", query: []parameter{
		{"flows", "boolean", "With false, leave out the flows, which take a second to measure."},
	}},
	"GET /v1/openapi.json": {id: "getDescription", summary: "Get this description", returns: "application/json"},
	"GET /v1/ca":           {id: "getAuthority", summary: "Get the domain's CA certificate"},
	"GET /v1/status": {id: "getStatus", summary: "List every joined agent, and what runs", query: []parameter{
		{"detail", "boolean", "Add what the web page draws."},
		{"about", "string", "With waveform, give only the named waveform or device, and the nodes that run unmanaged components of it. " +
			"With node, give only the nodes with their radios and devices. With filer or license, give only the filers and licence pools."},
		{"name", "string", "With about=waveform or about=node, the one to give."},
	}},
	"GET /v1/resources/{kind}/{name}": {
		id: "getResource", summary: "Read a resource, after a wait for its roll-out; a viewer gets no env or properties",
	},
	"GET /v1/metrics/{waveform}": {id: "measureWaveform", summary: "Measure a waveform's components", query: []parameter{
		{"component", "array", `Only these components; "application utilization" is their sum.`},
		{"metric", "array", "Only these metrics."},
		{"references", "boolean", "If present, add CORBA references, except for a viewer."},
	}},
	"GET /v1/flows": {id: "measureFlows", summary: "Measure for a second what each connection carries; a viewer gets no SRI", query: []parameter{
		{"waveform", "string", "Only the connections of this waveform."},
	}},
	"GET /v1/events": {id: "listEvents", summary: "List events, oldest first", query: []parameter{
		{"after", "integer", "Only those after this sequence number."},
		{"wait", "boolean", "Wait some time for there to be one."},
	}},

	"POST /v1/logs": {id: "readLog", summary: "Read a part of a component's output"},
	"GET /v1/properties/{waveform}": {id: "getProperties", summary: "Read live properties", query: []parameter{
		{"name", "array", "Only these components or properties."},
	}},
	"GET /v1/deployments":         {id: "listDeployments", summary: "List the REDHAWK waveforms and devices, with their components"},
	"GET /v1/profiles/{waveform}": {id: "getProfiles", summary: "Get the XML files that a waveform was made from, by their paths in REDHAWK"},
	"POST /v1/calls/{waveform}":   {id: "callComponent", summary: "Make a CORBA call that reads; an operator may also set a log level or push samples"},
	"POST /v1/taps/{waveform}": {
		id: "tapPort", summary: "Receive what a BulkIO output port sends, over HTTP/2, for as long as the request's body stays open",
		sends: "application/octet-stream", returns: "application/octet-stream",
		query: []parameter{
			{"component", "string", "The component."}, {"port", "string", "Its output port."},
			{"allocation", "string", "On a FRONTEND device, an allocation id of the tuner."},
			{"form", "string", "samples disconnects the port while the reader is stalled; spectrum answers each byte of the body with a line of JSON."},
		},
	},
	"POST /v1/previews":  {id: "preview", summary: "Plan a change to one resource"},
	"POST /v1/questions": {id: "askWhatFits", summary: "Ask what would fit, without leaving a trace"},
	"POST /v1/imports":   {id: "findImport", summary: "Describe what an import id names"},
	"GET /v1/imports": {id: "listImports", summary: "List what could be imported", query: []parameter{
		{"search", "boolean", "Also search the nodes for processes and REDHAWK applications."},
	}},

	"GET /v1/channels":          {id: "listChannels", summary: "List the event channels, with their members and counts"},
	"POST /v1/channels/send":    {id: "sendEvents", summary: "Set a session's subscriptions to event channels, and as an operator or a node publish events"},
	"POST /v1/channels/receive": {id: "receiveEvents", summary: "Wait some time for the events that a session subscribes to"},

	"POST /v1/bundles":               {id: "addBundle", summary: "Declare a component's files, and learn which are missing"},
	"POST /v1/files":                 {id: "addFiles", summary: "Upload a tar archive of files, each named by its SHA-256", sends: "application/x-tar"},
	"PUT /v1/files/{hash}":           {id: "addFile", summary: "Upload a file under its SHA-256", sends: "application/octet-stream"},
	"PUT /v1/operations/{key}":       {id: "submitChange", summary: "Begin a planned change, once for each key"},
	"GET /v1/operations/{key}":       {id: "getOperation", summary: "Wait some time for a change to end"},
	"PUT /v1/restarts/{key}":         {id: "restart", summary: "Begin to restart components, as the operation with that key"},
	"PUT /v1/properties/{waveform}":  {id: "setProperties", summary: "Change live properties"},
	"PUT /v1/tokens/{role}":          {id: "rotateToken", summary: "Give a built-in token a new secret"},
	"GET /v1/tokens":                 {id: "listTokens", summary: "List the tokens, without their secrets"},
	"PUT /v1/named-tokens/{name}":    {id: "createToken", summary: "Create the token rh1.ROLE.AUTHORITY.SECRET, with the authority of the answer"},
	"DELETE /v1/named-tokens/{name}": {id: "revokeToken", summary: "Revoke a named token"},
	"PUT /v1/ca":                     {id: "replaceAuthority", summary: "Replace the CA and the built-in tokens"},
	"DELETE /v1/ca/former":           {id: "retireFormerAuthority", summary: "End the grace period of the former CA"},
	"GET /v1/backup":                 {id: "backUp", summary: "Download the domain; its credentials and secrets are encrypted", returns: "application/gzip"},
	"DELETE /v1/agents/{name}": {id: "forgetAgent", summary: "Lock an agent out, and free its name", query: []parameter{
		{"force", "boolean", "Even if it is connected."},
	}},
	"DELETE /v1/unmanaged/{waveform}": {id: "endUnmanaged", summary: "End components that the domain has no record of"},

	"POST /v1/join": {id: "join", summary: "Obtain a node certificate"},
	"GET /v1/holder/keys/{id}": {
		id: "getDomainKey", summary: "Give the domain's key to an agent that has proved that it can write to the domain's etcd",
	},
	"GET /v1/node/assignments": {id: "getAssignments", summary: "Wait some time for new work", query: []parameter{
		{"cursor", "string", "That of the assignments that the node has."},
		{"shared", "boolean", "Whether to send each large value only once, in shared_values."},
	}},
	"POST /v1/node/report":                           {id: "report", summary: "Report all that the node has"},
	"POST /v1/node/certificate":                      {id: "renewCertificate", summary: "Renew the node's certificate"},
	"GET /v1/node/queries":                           {id: "getQueries", summary: "Wait some time for the domain's questions"},
	"PUT /v1/node/queries/{id}":                      {id: "answerQuery", summary: "Answer a question"},
	"GET /v1/node/bundles/{hash}":                    {id: "getManifest", summary: "List the files of a bundle that the node is assigned"},
	"POST /v1/node/allocate":                         {id: "allocate", summary: "Allocate on a device for a component that asks; repeat it while the answer is pending"},
	"POST /v1/node/deallocate":                       {id: "deallocate", summary: "Release such an allocation"},
	"GET /v1/node/allocations/{waveform}/{instance}": {id: "getAllocations", summary: "List the allocations that an instance has asked for"},
	"POST /v1/node/members": {
		id: "getMembers", summary: "List the REDHAWK components in the waveform of an instance that the node is assigned",
	},
	"GET /v1/node/secrets/{waveform}/{instance}": {
		id: "getSecrets", summary: "Get the secrets of an instance that the node is assigned",
	},
	"POST /v1/node/streams/{id}": {
		id: "joinStream", summary: "Answer a question with the node's end of a stream, over HTTP/2", sends: "application/octet-stream", returns: "application/octet-stream",
	},
	"POST /v1/node/bundles/{hash}/download": {
		id: "downloadFiles", summary: "Download files of such a bundle, one after another", returns: "application/octet-stream",
	},
}
