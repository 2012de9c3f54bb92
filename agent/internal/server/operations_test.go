package server

// operation is what the routes and their types do not tell of themselves.
type operation struct {
	id, roles, summary string
	query              []parameter
	// sends and returns are the media types of bodies that are not JSON of a Go type.
	sends, returns string
}

type parameter struct{ name, kind, meaning string }

const (
	readers  = "viewer planner operator"
	planners = "planner operator"
)

var operations = map[string]operation{
	"GET /healthz":         {id: "getHealth", summary: "Tell whether the domain answers and can write to its store"},
	"GET /metrics":         {id: "scrape", roles: readers, summary: "Export the domain to Prometheus", returns: "text/plain"},
	"GET /v1/openapi.json": {id: "getDescription", roles: readers, summary: "Get this description", returns: "application/json"},
	"GET /v1/ca":           {id: "getAuthority", roles: readers, summary: "Get the domain's CA certificate"},
	"GET /v1/status":       {id: "getStatus", roles: readers, summary: "List every joined agent, and what runs", query: []parameter{{"detail", "boolean", "Add what the web page draws."}}},
	"GET /v1/resources/{kind}/{name}": {
		id: "getResource", roles: readers, summary: "Read a resource, after a wait for its roll-out; a viewer gets no env or properties",
	},
	"GET /v1/metrics/{waveform}": {id: "measureWaveform", roles: readers, summary: "Measure a waveform's components", query: []parameter{
		{"component", "array", `Only these components; "application utilization" is their sum.`},
		{"metric", "array", "Only these metrics."},
		{"references", "boolean", "If present, add CORBA references, except for a viewer."},
	}},
	"GET /v1/events": {id: "listEvents", roles: readers, summary: "List events, oldest first", query: []parameter{
		{"after", "integer", "Only those after this sequence number."},
		{"wait", "boolean", "Wait some time for there to be one."},
	}},

	"POST /v1/logs": {id: "readLog", roles: planners, summary: "Read a part of a component's output"},
	"GET /v1/properties/{waveform}": {id: "getProperties", roles: planners, summary: "Read live properties", query: []parameter{
		{"name", "array", "Only these components or properties."},
	}},
	"POST /v1/previews":  {id: "preview", roles: planners, summary: "Plan a change to one resource"},
	"POST /v1/questions": {id: "askWhatFits", roles: planners, summary: "Ask what would fit, without leaving a trace"},
	"POST /v1/imports":   {id: "findImport", roles: planners, summary: "Describe what an import id names"},
	"GET /v1/imports": {id: "listImports", roles: planners, summary: "List what could be imported", query: []parameter{
		{"search", "boolean", "Also search the nodes for processes and REDHAWK applications."},
	}},

	"POST /v1/bundles":              {id: "addBundle", roles: "operator", summary: "Declare a component's files, and learn which are missing"},
	"PUT /v1/files/{hash}":          {id: "addFile", roles: "operator", summary: "Upload a file under its SHA-256", sends: "application/octet-stream"},
	"PUT /v1/operations/{key}":      {id: "submitChange", roles: "operator", summary: "Begin a planned change, once for each key"},
	"GET /v1/operations/{key}":      {id: "getOperation", roles: "operator", summary: "Wait some time for a change to end"},
	"PUT /v1/restarts/{key}":        {id: "restart", roles: "operator", summary: "Begin to restart components, as the operation with that key"},
	"PUT /v1/properties/{waveform}": {id: "setProperties", roles: "operator", summary: "Change live properties"},
	"PUT /v1/tokens/{role}":         {id: "rotateToken", roles: "operator", summary: "Give a role's token a new secret"},
	"GET /v1/backup":                {id: "backUp", roles: "operator", summary: "Download the domain; its credentials and secrets are encrypted", returns: "application/gzip"},
	"DELETE /v1/agents/{name}": {id: "forgetAgent", roles: "operator", summary: "Lock an agent out, and free its name", query: []parameter{
		{"force", "boolean", "Even if it is connected."},
	}},
	"DELETE /v1/unmanaged/{waveform}": {id: "endUnmanaged", roles: "operator", summary: "End components that the domain has no record of"},

	"POST /v1/join": {id: "join", roles: "join", summary: "Obtain a node certificate"},
	"GET /v1/holder/keys/{id}": {
		id: "getDomainKey", roles: "holder", summary: "Give the domain's key to an agent that has proved that it can write to the domain's etcd",
	},
	"GET /v1/node/assignments": {id: "getAssignments", roles: "node", summary: "Wait some time for new work", query: []parameter{
		{"cursor", "string", "That of the assignments that the node has."},
		{"shared", "boolean", "Whether to send each large value only once, in shared_values."},
	}},
	"POST /v1/node/report":        {id: "report", roles: "node", summary: "Report all that the node has"},
	"POST /v1/node/certificate":   {id: "renewCertificate", roles: "node", summary: "Renew the node's certificate"},
	"GET /v1/node/queries":        {id: "getQueries", roles: "node", summary: "Wait some time for the domain's questions"},
	"PUT /v1/node/queries/{id}":   {id: "answerQuery", roles: "node", summary: "Answer a question"},
	"GET /v1/node/bundles/{hash}": {id: "getManifest", roles: "node", summary: "List the files of a bundle that the node is assigned"},
	"GET /v1/node/secrets/{waveform}/{instance}": {
		id: "getSecrets", roles: "node", summary: "Get the secrets of an instance that the node is assigned",
	},
	"POST /v1/node/bundles/{hash}/download": {
		id: "downloadFiles", roles: "node", summary: "Download files of such a bundle, one after another", returns: "application/octet-stream",
	},
}
