package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/disgoorg/disgo/discord"

	"hermes/internal/messaging"
)

type user struct {
	ID, Username string
	GlobalName   string `json:"global_name"`
	Bot          bool
}

type member struct {
	User  user // only in an interaction
	Roles []string
}

type message struct {
	ID, Content string
	Type        discord.MessageType
	ChannelID   string `json:"channel_id"`
	GuildID     string `json:"guild_id"`
	Author      user
	Member      member
	Mentions    []user
	ReplyTo     struct{ Author user } `json:"referenced_message"`
	Attachments []struct {
		Filename, URL string
		ContentType   string `json:"content_type"`
	}
}

func (b *Bot) receive(ctx context.Context, data []byte, me user, r messaging.Receiver) error {
	var m message
	if json.Unmarshal(data, &m) != nil || m.Author.Bot || m.Author.ID == me.ID || m.Type != discord.MessageTypeDefault && m.Type != discord.MessageTypeReply {
		return nil
	}
	return b.deliver(ctx, m, me, r)
}

func (b *Bot) deliver(ctx context.Context, m message, me user, r messaging.Receiver) error {
	name := cmp.Or(m.Author.GlobalName, m.Author.Username)
	in := messaging.Inbound{
		ID: m.ID, Roles: m.Member.Roles,
		Text:      strings.TrimSpace(strings.NewReplacer("<@"+me.ID+">", "", "<@!"+me.ID+">", "").Replace(m.Content)),
		Mentioned: m.ReplyTo.Author.ID == me.ID || slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == me.ID }),
		Origin: messaging.Origin{
			Platform: messaging.Discord, ChatID: m.ChannelID, ChatName: name, ChatType: messaging.Direct, UserID: m.Author.ID, UserName: name,
		},
	}
	if m.GuildID != "" {
		c, err := b.channel(ctx, m.ChannelID)
		if limited := errors.As(err, new(messaging.RateLimited)); limited || err != nil && !errors.Is(err, messaging.ErrRefused) {
			return err // the message comes again when the session is resumed
		}
		if in.ChatType, in.ChatName = messaging.Group, c.Name; c.thread() {
			in.ChatType, in.ThreadID, in.FollowUp = messaging.Thread, m.ChannelID, true
		}
	}
	for _, a := range m.Attachments {
		in.Files = append(in.Files, messaging.RemoteFile{Name: a.Filename, MIME: a.ContentType, Fetch: func(ctx context.Context) ([]byte, error) {
			return messaging.Download(ctx, a.URL, "")
		}})
	}
	return r.Receive(ctx, in)
}
