package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHideValues(t *testing.T) {
	values := map[string]string{
		"PASSWORD": "hunter2", "URL": "me:hunter2@host", "PIN": "42", "MODE": "am", "NEXT": "2@hostile", "SEPARATOR": ",",
		"DSN":        "pg://me:swordfish@db/x",
		"RH_PROP_DB": `{"login":{"key":"a\"b c","pin":7001},"hosts":["alpha"]}`, VarNode: "red-10", "RH_PORT_IN": "127.0.0.1:1",
	}
	AddArguments(values, "command", []string{"./rx", "--token=t0ps3cret", "$(RH_NODE)", "plain", "echo no radio; login s3same"})
	for text, want := range map[string]string{
		"hunter2 me:hunter2@host":                "$PASSWORD $URL",
		"red-10, 127.0.0.1:1, ./rx":              "red-10, 127.0.0.1:1, ./rx",
		"pin=42 42MHz 42.0 mode am.":             "pin=$PIN $PINMHz $PIN.0 mode $MODE.",
		"142 420 10.42.0.1 42.5 sample":          "142 420 10.42.0.1 42.5 sample",
		`a"b c, a\"b c, 7001, alpha`:             "$RH_PROP_DB.login.key, $RH_PROP_DB.login.key, $RH_PROP_DB.login.pin, $RH_PROP_DB.hosts[0]",
		"bad --token=t0ps3cret: t0ps3cret":       "bad $command[1]: $command[1]",
		"plain aHVudGVyMg== me%3Ahunter2%40host": "$command[3] $PASSWORD== $URL",
		"db refuses swordfish":                   "db refuses $DSN",
		"no radio for s3same":                    "no radio for $command[4]",
		"me:hunter2@hostile":                     "$URL$NEXT",
	} {
		assert.Equal(t, want, HideValues(text, values))
	}
}
