package replay

// maxListed is how many departures a report lists, and again how many skipped calls.
const maxListed = 100

// Report is the replay of one conversation.
type Report struct {
	Conversation string `json:"conversation"`
	Engine       string `json:"engine"`
	// OK says that every call was run again, and did as the record says.
	OK    bool `json:"ok"`
	Turns int  `json:"turns"`
	// Calls is the sum of Identical, Departed and Skipped.
	Calls     int `json:"calls"`
	Identical int `json:"identical"`
	Departed  int `json:"departed"`
	Skipped   int `json:"skipped"`
	// Failed counts those of Identical that had trapped, or run out of time, fuel or memory.
	Failed int `json:"failed"`
	// Remote counts the calls to remote agents. Only the host's side of those is run again, on the recorded replies.
	Remote int `json:"remote_calls,omitempty"`
	// HostCalls counts the requests that matched, and got their reply from the record.
	HostCalls    int    `json:"host_calls"`
	Fuel         uint64 `json:"fuel"`
	RecordedFuel uint64 `json:"recorded_fuel"`
	// Erased counts the events whose content is gone.
	Erased     int         `json:"erased_events,omitempty"`
	Departures []Departure `json:"departures"`
	Skips      []Skip      `json:"skips"`
}

// Place is a guest call on the trail.
type Place struct {
	Turn   int    `json:"turn"`
	Seq    int64  `json:"seq"`
	Agent  string `json:"agent"`
	Export string `json:"export"`
}

// The values of Departure.In.
const (
	inRequest = "request"
	inAnswer  = "answer"
	inEnding  = "ending"
	inFuel    = "fuel"
	inOutput  = "output"
)

// Departure is the first difference between a call and its record. Its texts may be a guest's.
type Departure struct {
	Place
	In string `json:"in"`
	// Request counts the call's requests from 1.
	Request int `json:"request,omitempty"`
	// Field is where two JSON documents first differ. Recorded and Replayed are excerpts from there.
	Field    string `json:"field,omitempty"`
	Recorded string `json:"recorded"`
	Replayed string `json:"replayed"`
}

// Skip is a call that could not be compared.
type Skip struct {
	Place
	Reason string `json:"reason"`
}

func (r *Report) depart(at Place, departure *Departure) {
	departure.Place = at
	if r.Departed++; r.Departed <= maxListed {
		r.Departures = append(r.Departures, *departure)
	}
}

func (r *Report) skip(at Place, reason string) {
	if r.Skipped++; r.Skipped <= maxListed {
		r.Skips = append(r.Skips, Skip{at, reason})
	}
}
