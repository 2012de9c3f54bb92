package model

// Share is the CPU and memory that a process is promised, and the most that it may take.
// It can change while the process runs. Zero stands for no floor, or no limit.
type Share struct {
	Cores         float64 `json:"cores,omitempty"`
	MemoryMB      int64   `json:"memory_mb,omitempty"`
	CPULimit      float64 `json:"cpu_limit,omitempty"`
	MemoryLimitMB int64   `json:"memory_limit_mb,omitempty"`
	// Group names the reservation or the collocation whose floor of GroupCores it shares with others.
	Group      string  `json:"group,omitempty"`
	GroupCores float64 `json:"group_cores,omitempty"`
}
