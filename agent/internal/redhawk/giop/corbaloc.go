package giop

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const defaultPort = 2809

var iiopAddress = regexp.MustCompile(`^(?:iiop)?:(?:1\.([0-2])@)?(\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::(\d+))?$`)

// ParseLocation reads what follows "corbaloc:", such as ":HOST:PORT/KEY".
func ParseLocation(location, defaultKey string) (IOR, error) {
	addresses, escapedKey, _ := strings.Cut(location, "/")
	key, err := url.PathUnescape(escapedKey)
	if err != nil {
		return IOR{}, err
	}
	if key == "" {
		key = defaultKey
	}
	var endpoints []Endpoint
	for address := range strings.SplitSeq(addresses, ",") {
		parts := iiopAddress.FindStringSubmatch(address)
		if parts == nil {
			return IOR{}, fmt.Errorf("the address %q is not :HOST[:PORT] or iiop:[1.N@]HOST[:PORT]", address)
		}
		endpoint := Endpoint{Host: strings.Trim(parts[2], "[]"), Port: defaultPort, Key: []byte(key)}
		if parts[1] != "" {
			endpoint.Minor = parts[1][0] - '0'
		}
		if parts[3] != "" {
			port, err := strconv.ParseUint(parts[3], 10, 16)
			if err != nil {
				return IOR{}, fmt.Errorf("%s is not a port number", parts[3])
			}
			endpoint.Port = uint16(port)
		}
		endpoints = append(endpoints, endpoint)
		if len(endpoints) > MaxProfiles {
			return IOR{}, fmt.Errorf("more than %d addresses", MaxProfiles)
		}
	}
	return NewIOR("", endpoints...), nil
}
