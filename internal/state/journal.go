package state

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"
)

// Journal is the progress of a cluster's last workflow. It is written before each step.
type Journal struct {
	Versioned

	// Operation is the command that runs the workflow, such as "create cluster".
	Operation string `json:"operation"`
	// SpecHash identifies the spec that the workflow was given.
	SpecHash string `json:"specHash,omitempty"`
	// Exclusive means that no manager may act on the cluster until the workflow has finished.
	Exclusive bool          `json:"exclusive,omitempty"`
	Steps     []JournalStep `json:"steps"`
	Finished  bool          `json:"finished,omitempty"`
}

// JournalStep is one step that was begun.
type JournalStep struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started"`
	Done    bool      `json:"done,omitempty"`
}

// Unfinished reports whether a workflow was begun and has not ended.
func (j *Journal) Unfinished() bool { return j.Operation != "" && !j.Finished }

// Did reports whether a step was completed.
func (j *Journal) Did(step string) bool {
	return slices.ContainsFunc(j.Steps, func(s JournalStep) bool { return s.Name == step && s.Done })
}

func (f Folder) journalPath() string { return filepath.Join(f.Dir(), "journal.json") }

// Journal reads the cluster's journal, which is empty if no workflow has run.
func (f Folder) Journal() (*Journal, error) {
	journal := &Journal{}
	if err := readJSON(f.journalPath(), journal); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return journal, nil
}

// SaveJournal writes the cluster's journal.
func (f Folder) SaveJournal(journal *Journal) error {
	journal.Format = format
	return writeJSON(f.journalPath(), journal)
}
