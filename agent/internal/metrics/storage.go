package metrics

import "terraform-provider-rh/internal/api"

type storageFamilies struct{ state, size, free family }

var (
	domainStorage = storageFamilies{
		gauge("rh_domain_storage_state", "1 for the state of the domain's disk, or of its etcd.", "kind", "state"),
		gauge("rh_domain_storage_size_bytes", "The size of the domain's disk, or etcd's quota.", "kind"),
		gauge("rh_domain_storage_free_bytes", "What is free of the domain's disk, or of etcd's quota.", "kind"),
	}
	nodeStorage = storageFamilies{
		gauge("rh_node_storage_state", "1 for the state of the disk under the node's data directory.", "node", "state"),
		gauge("rh_node_storage_size_bytes", "The size of the disk under the node's data directory.", "node"),
		gauge("rh_node_storage_free_bytes", "What is free of the disk under the node's data directory.", "node"),
	}
)

// storage adds nothing for storage that has not been measured.
func (s scrape) storage(families storageFamilies, storage api.Storage, label string) {
	if storage.State == "" {
		return
	}
	oneOf(s, families.state, label, storage.State, api.StorageOK, api.StorageNearlyFull, api.StorageFull)
	s.add(families.size, float64(storage.SizeBytes), label)
	s.add(families.free, float64(storage.FreeBytes), label)
}
