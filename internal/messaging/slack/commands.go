package slack

import (
	"context"
	"strings"

	"github.com/slack-go/slack"

	"hermes/internal/messaging"
)

// A notice goes back with an acknowledgement, and is shown to the sender alone.
type notice struct {
	Text string `json:"text"`
}

// receiveCommand takes a slash command that the app declares as the message
// that would have spelt it out. In a channel every conversation is a thread,
// where Slack allows no such commands, so it cannot tell which one is meant.
func (b *Bot) receiveCommand(ctx context.Context, c slack.SlashCommand, self string, r messaging.Receiver) (notice, error) {
	m := message{User: c.UserID, Channel: c.ChannelID, TS: c.TriggerID, Text: c.Command + " " + c.Text}
	if !m.direct() {
		return notice{"In a channel, write !" + escape(strings.TrimPrefix(c.Command, "/")) + " in the thread that it is for."}, nil
	}
	return notice{escape(c.Command)}, r.Receive(ctx, b.inbound(ctx, &m, self))
}
