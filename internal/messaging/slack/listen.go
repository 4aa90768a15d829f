package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"log"
	"net/url"
	"slices"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"hermes/internal/messaging"
)

type message struct {
	Type, Subtype, User, Text, Channel, TS string

	BotID       string `json:"bot_id"`
	ChannelType string `json:"channel_type"`
	ThreadTS    string `json:"thread_ts"`
	Files       []struct {
		Name, Mimetype string
		URL            string `json:"url_private_download"`
	}
}

// Listen acknowledges an envelope once its message is stored. Slack sends any other again.
func (b *Bot) Listen(ctx context.Context, r messaging.Receiver) error {
	if b.appToken == "" {
		return fmt.Errorf("%w: Socket Mode needs SLACK_APP_TOKEN", messaging.ErrSetUp)
	}
	me, err := b.api.AuthTestContext(ctx)
	if err != nil {
		return explain(err)
	}
	client := socketmode.New(b.api, socketmode.OptionLog(log.New(io.Discard, "", 0)))
	ctx, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		cancel(explain(client.RunContext(ctx)))
	}()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case event := <-client.Events:
			if err := b.handle(ctx, client, event, me, r); err != nil {
				cancel(err)
			}
		}
	}
	<-stopped
	cancel(nil)
	return context.Cause(ctx)
}

func (b *Bot) handle(ctx context.Context, client *socketmode.Client, event socketmode.Event, me *slack.AuthTestResponse, r messaging.Receiver) error {
	request := event.Request
	switch data := event.Data.(type) {
	case *slack.ConnectionErrorEvent:
		return explain(data.ErrorObj)
	case slack.SlashCommand:
		reply, err := b.receiveCommand(ctx, data, me.UserID, r)
		if err != nil {
			return err
		}
		return client.AckCtx(ctx, request.EnvelopeID, reply)
	case *socketmode.ErrorBadMessage: // the library does not know all of it, but it may well be a message
		_ = json.Unmarshal(data.Message, &request)
	}
	if event.Type == socketmode.EventTypeHello {
		r.Connected(me.User)
	}
	if request == nil || request.EnvelopeID == "" {
		return nil
	}
	var payload struct{ Event message }
	if m := &payload.Event; json.Unmarshal(request.Payload, &payload) == nil && m.written(me.UserID) {
		if err := r.Receive(ctx, b.inbound(ctx, m, me.UserID)); err != nil {
			return err
		}
	}
	return client.AckCtx(ctx, request.EnvelopeID, nil)
}

// written reports whether a person wrote a new message. One that mentions the
// bot comes as two events, which have the same id.
func (m *message) written(self string) bool {
	return (m.Type == "message" || m.Type == "app_mention") && m.BotID == "" && m.User != "" && m.User != self &&
		slices.Contains([]string{"", "file_share", "thread_broadcast"}, m.Subtype)
}

func (m *message) direct() bool { return m.ChannelType == "im" || strings.HasPrefix(m.Channel, "D") }

func (b *Bot) inbound(ctx context.Context, m *message, self string) messaging.Inbound {
	mention := "<@" + self + ">"
	in := messaging.Inbound{
		ID: m.TS, Text: html.UnescapeString(strings.TrimSpace(strings.ReplaceAll(m.Text, mention, ""))),
		Mentioned: strings.Contains(m.Text, mention), FollowUp: m.ThreadTS != "",
		Origin: messaging.Origin{Platform: messaging.Slack, ChatID: m.Channel, ChatType: messaging.Direct, UserID: m.User, ThreadID: m.ThreadTS},
	}
	in.UserName = b.name(m.User, func() (string, error) {
		user, err := b.api.GetUserInfoContext(ctx, m.User)
		if err != nil {
			return "", err
		}
		return cmp.Or(user.Profile.DisplayName, user.RealName, user.Name), nil
	})
	if in.ChatName = in.UserName; !m.direct() {
		in.ChatType, in.ThreadID = messaging.Group, cmp.Or(m.ThreadTS, m.TS) // in a channel, a reply opens a thread
		in.ChatName = b.name(m.Channel, func() (string, error) {
			channel, err := b.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: m.Channel})
			if err != nil {
				return "", err
			}
			return channel.Name, nil
		})
	}
	for _, file := range m.Files {
		in.Files = append(in.Files, messaging.RemoteFile{Name: file.Name, MIME: file.Mimetype, Fetch: func(ctx context.Context) ([]byte, error) {
			return b.download(ctx, file.URL)
		}})
	}
	return in
}

// name looks a name up once. If Slack will not tell, the id serves.
func (b *Bot) name(id string, lookUp func() (string, error)) string {
	if known, ok := b.names.Load(id); ok {
		return known.(string)
	}
	name, _ := lookUp()
	b.names.Store(id, cmp.Or(name, id))
	return cmp.Or(name, id)
}

// download needs the bot's token, so it goes only to Slack. A shared file may lie elsewhere.
func (b *Bot) download(ctx context.Context, address string) ([]byte, error) {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(b.address, u.Scheme+"://"+u.Host+"/") && (u.Scheme != "https" || !strings.HasSuffix(u.Host, ".slack.com")) {
		return nil, errors.New("it is not kept by Slack")
	}
	return messaging.Download(ctx, address, "Bearer "+b.token)
}
