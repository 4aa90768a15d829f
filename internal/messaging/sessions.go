package messaging

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"hermes/internal/store"
)

// ParseOrigin reads an origin. Another program may have written its ids as numbers.
func ParseOrigin(document string) Origin {
	fields := gjson.Parse(document).Map()
	text := func(name string) string { return fields[name].String() }
	return Origin{text("platform"), text("chat_id"), text("chat_name"), text("chat_type"), text("user_id"), text("user_name"), text("thread_id")}
}

// JSON is the reverse of ParseOrigin.
func (o Origin) JSON() string {
	data, _ := json.Marshal(o) // strings always encode
	return string(data)
}

// OriginOf returns where a session takes place.
func OriginOf(s store.Session) Origin {
	o := ParseOrigin(s.OriginJSON)
	return Origin{
		cmp.Or(s.Source, o.Platform), cmp.Or(o.ChatID, s.ChatID), o.ChatName, cmp.Or(s.ChatType, o.ChatType),
		cmp.Or(o.UserID, s.UserID), o.UserName, cmp.Or(o.ThreadID, s.ThreadID),
	}
}

// Session returns a new session for a conversation that begins at o.
func (o Origin) Session() store.Session {
	return store.Session{
		Source: o.Platform, Key: o.Key(), UserID: o.UserID, ChatID: o.ChatID, ChatType: o.ChatType,
		ThreadID: o.ThreadID, DisplayName: o.ChatName, OriginJSON: o.JSON(),
	}
}

// SessionAdder returns a visitor for [store.Store.EachConversation] that adds the
// chat each session took place in, where it is missing.
func (d Directory) SessionAdder() func(store.Session) bool {
	known := map[string]bool{}
	for platform, channels := range d.Platforms {
		for _, c := range channels {
			known[platform+":"+c.ID] = true
		}
	}
	return func(s store.Session) bool {
		o := OriginOf(s)
		if target := o.Target().String(); o.Platform != "" && o.ChatID != "" && !known[target] {
			known[target] = true
			c := Channel{ID: strings.TrimPrefix(target, o.Platform+":"), Name: cmp.Or(s.DisplayName, o.ChatName, o.UserName), Type: o.ChatType, ThreadID: o.ThreadID}
			if o.ThreadID != "" && o.ThreadID != o.ChatID {
				c.Name += " / topic " + o.ThreadID
			}
			d.Platforms[o.Platform] = append(d.Platforms[o.Platform], c)
		}
		return true
	}
}
