package bundle

import (
	"terraform-provider-rh/internal/api"
)

const (
	// listedHashLength is enough to notice a change, though not to rule one out.
	listedHashLength = 8
	// maxListedBytes keeps the listings to a small part of what a request may hold.
	maxListedBytes = api.MaxRequestBytes / 8
)

// Listings returns the listing of each manifest, by its hash. Those that
// would take the total past its bound are left out.
func Listings(manifests map[string]Manifest) map[string]api.Listing {
	listings, room := map[string]api.Listing{}, maxListedBytes
	for hash, manifest := range api.Sorted(manifests) {
		listing, size := api.Listing{}, len(hash)
		for _, f := range manifest.Files {
			listing[f.Name] = f.Hash[:listedHashLength]
			size += len(f.Name) + listedHashLength + len(`"":"",`)
		}
		if size <= room {
			listings[hash], room = listing, room-size
		}
	}
	return listings
}

// Differences says which files are new, have changed or are gone since an earlier listing.
func Differences(earlier, now api.Listing) []string {
	var differences []string
	for name, hash := range api.Sorted(now) {
		switch before, listed := earlier[name]; {
		case !listed:
			differences = append(differences, name+" is new")
		case before != hash:
			differences = append(differences, name+" has changed")
		}
	}
	for name := range api.Sorted(earlier) {
		if _, listed := now[name]; !listed {
			differences = append(differences, name+" is gone")
		}
	}
	return differences
}
