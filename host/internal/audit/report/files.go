package report

import (
	"encoding/json"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

// The subjects of Observed.Files.
const (
	fileGiven   = "was given"
	fileRead    = "read"
	fileCreated = "created"
	fileShown   = "showed to its model"
	fileSent    = "gave the user"
)

// files is what a reading knows of one conversation's attachments.
type files struct {
	byID map[string]abi.Attachment
	// counted has each thing that the agent did with each file, which counts once however often it was done.
	counted map[[2]string]*Row
	// read is set once the agent has had a file's bytes, or its model has.
	read bool
}

func (f *files) note(file abi.Attachment) {
	if f.byID == nil {
		f.byID = map[string]abi.Attachment{}
	}
	if len(f.byID) < maxRemembered && len(file.ID)+len(file.Type) <= maxExample {
		f.byID[file.ID] = abi.Attachment{ID: file.ID, Type: file.Type, Size: file.Size}
	}
}

// didWith counts what the agent did with a file. The report has no file's name, which a user may have written.
func (r *reading) didWith(event trail.Event, did string, file abi.Attachment) *Row {
	key := [2]string{did, file.ID}
	if row := r.files.counted[key]; row != nil {
		return row
	}
	row := r.Files.add(event, did, file.Type)
	if did != fileGiven && did != fileRead {
		row.Sent += file.Size
	}
	if r.files.counted == nil {
		r.files.counted = map[[2]string]*Row{}
	}
	if len(r.files.counted) < maxRemembered && len(file.ID) <= maxExample {
		r.files.counted[key] = row
	}
	return row
}

func (r *reading) given(event trail.Event, files ...abi.Attachment) {
	for _, file := range files {
		r.didWith(event, fileGiven, file)
	}
}

// filesOfCall counts the files in one of the agent's host calls.
func (r *reading) filesOfCall(a *attempt) {
	var reply struct {
		Attachment  abi.Attachment
		Attachments []abi.Attachment
	}
	if (a.Import == abi.ImportAttachment || a.Import == abi.ImportTool) && len(a.reply.OK) <= maxEvent {
		_ = json.Unmarshal(a.reply.OK, &reply) // There is none after a refusal.
	}
	r.given(a.Event, reply.Attachments...)
	switch {
	case a.Read != nil:
		r.didWith(a.Event, fileRead, reply.Attachment).Received += a.Read.Length
	case a.RequestOmitted != nil && reply.Attachment.ID != "":
		r.didWith(a.Event, fileCreated, reply.Attachment)
	}
	if !a.left { // The call was refused after its files were read.
		return
	}
	for _, id := range a.Shown[:min(len(a.Shown), maxListed)] {
		file := r.files.byID[id]
		file.ID = id
		r.didWith(a.Event, fileShown, file)
	}
}

// filesOfTurn counts those of the files that the agent named for the user which the user got.
func (r *reading) filesOfTurn(event trail.Event, turn record.Turn) {
	for _, file := range turn.Result.Attachments {
		if slices.Contains(r.turn.offered, file.ID) {
			r.didWith(event, fileSent, file)
		}
	}
}

func (r *reading) shared(event trail.Event, fact record.Sharing) {
	if len(fact.Value) == 0 {
		r.Shared.add(event, fact.Key, "withdrawn")
		return
	}
	row := r.Shared.add(event, fact.Key, "set")
	row.Sent += len(fact.Value)
	r.search(event, exit{sink: sinkFact + row.Subject}, fact.Value)
}

func (o *observer) findFiles(f *findings) {
	for _, row := range o.Files.Rows {
		size := Size(row.Sent + row.Received)
		what := count(row.Count, "file") + " (" + some(append([]string{size}, row.Names...)) + ")"
		switch row.Subject {
		case fileShown:
			f.add(true, Note, "It showed its model %s, in which masks hide nothing.", what)
		case fileRead, fileCreated, fileSent:
			f.add(true, Note, "It %s %s.", row.Subject, what)
		}
	}
	f.rows(o.AfterFiles.Rows, "such destinations", func(row *Row) string {
		return "After it or its model had read a file, whose content this report does not look for, it sent to " + row.Subject
	})
	f.rows(o.Shared.Rows, "such facts", func(row *Row) string {
		return "It " + and(row.Names) + " the shared fact " + row.Subject
	})
}
