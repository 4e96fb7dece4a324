package sample

import (
	"strings"

	"github.com/zarrfs/zarrfs/view/dataset"
)

// A Fact is something about the values for which a format has no field, as a name and one line of ASCII.
type Fact struct{ Name, Value string }

// ChannelsFact names the fact that lists the channels.
const ChannelsFact = "channels"

// Facts gives the missing-data marker, the packing, and the names of the channels as a JSON list, where there are any.
func Facts(v dataset.Variable) (facts []Fact) {
	if marker := Marker(&v.Array.Description); marker != "" {
		facts = append(facts, Fact{"_FillValue", marker})
	}
	if values := v.Model.Values; values.Packed() {
		facts = append(facts, Fact{"scale_factor", Decimal(values.Scale)}, Fact{"add_offset", Decimal(values.Offset)})
	}
	var names []string
	for _, channel := range v.Model.Channels {
		names = append(names, channel.Name)
	}
	if list := QuoteAll(names, ","); list != "" {
		facts = append(facts, Fact{ChannelsFact, "[" + list + "]"})
	}
	return facts
}

// Note is a JSON object of the facts and the dimension names, for formats that have only a place for comments. It is
// empty if there is nothing to say.
func Note(v dataset.Variable, dimensions []string) string {
	var members []string
	for _, fact := range Facts(v) {
		if fact.Name != ChannelsFact {
			fact.Value = Quote(fact.Value) // since JSON has no NaN
		}
		members = append(members, Quote(fact.Name)+":"+fact.Value)
	}
	if names := QuoteAll(dimensions, ","); names != "" {
		members = append(members, `"dimensions":[`+names+"]")
	}
	if members == nil {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}
