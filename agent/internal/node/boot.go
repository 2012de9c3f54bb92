package node

import "time"

// bootRecord is the latest boot that an agent has seen.
type bootRecord struct {
	ID     string `json:"id"`
	Number int64  `json:"number"`
}

// numberBoot returns a number that is higher with each boot of the machine. It is at least the time
// in seconds, so it also grows if the last one could not be stored or the store was moved aside.
func (n *Node) numberBoot() (int64, error) {
	stored, err := readAll[bootRecord](n.store, bootTable)
	if err != nil {
		return 0, err
	}
	var last bootRecord
	if len(stored) > 0 {
		last = stored[0]
	}
	if last.ID == n.Facts.Machine {
		return last.Number, nil
	}
	this := bootRecord{ID: n.Facts.Machine, Number: max(last.Number+1, time.Now().Unix())}
	err = n.commit(put(bootTable, "latest", this))
	if err != nil {
		n.Log.Warn("cannot record the machine's boot", "error", err) // An agent has to start on a full disk too.
	}
	return this.Number, nil
}
