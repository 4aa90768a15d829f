package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/disgoorg/disgo/discord"
	"github.com/disgoorg/disgo/rest"
	"github.com/tidwall/gjson"

	"hermes/internal/messaging"
)

// answerWithin is how long Discord waits for the answer to an interaction.
const answerWithin = 3 * time.Second

// An interaction is how a command arrives if the application has registered it,
// as the Python program does. Any other is an ordinary message.
type interaction struct {
	ID, Token string
	Type      discord.InteractionType
	Channel   struct{ ID string }
	GuildID   string `json:"guild_id"`
	User      user   // in a direct chat
	Member    member // elsewhere
	Data      struct {
		Name    string
		Options []struct{ Value json.RawMessage }
	}
}

// receiveCommand takes a command as the message that would have spelt it out.
func (b *Bot) receiveCommand(ctx context.Context, data []byte, me user, r messaging.Receiver) error {
	var i interaction
	if json.Unmarshal(data, &i) != nil || i.Type != discord.InteractionTypeApplicationCommand {
		return nil
	}
	m := message{
		ID: i.ID, Content: "/" + i.Data.Name, ChannelID: i.Channel.ID, GuildID: i.GuildID,
		Author: cmp.Or(i.Member.User, i.User), Member: i.Member, Mentions: []user{me},
	}
	echo := quiet(m.Content)
	echo.Flags |= discord.MessageFlagEphemeral
	for _, option := range i.Data.Options {
		m.Content += " " + gjson.ParseBytes(option.Value).String()
	}
	answering, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	// This only ends the sender's wait, and is refused for an event that is repeated.
	_ = b.do(answering, rest.CreateInteractionResponse.Compile(nil, i.ID, i.Token),
		discord.InteractionResponse{Type: discord.InteractionResponseTypeCreateMessage, Data: echo}, nil)
	return b.deliver(ctx, m, me, r)
}
