package web

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"crux/internal/api"
)

// maxChats limits how many agents the open pages can have running.
const maxChats = 4

// ChatRequest opens a chat. Its fields are the arguments of `crux chat`.
type ChatRequest struct {
	Connector  string   `json:"connector"`
	Permission string   `json:"permission"`
	Model      string   `json:"model"`
	Resume     string   `json:"resume"`
	Args       []string `json:"args"`
}

// chats holds the open chats by id.
type chats struct {
	mu   sync.Mutex
	open map[string]*chat
}

func (all *chats) add(id string, c *chat) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.open) >= maxChats {
		return httpErrorf(http.StatusTooManyRequests, "%d chats are open already; close one", maxChats)
	}
	if all.open == nil {
		all.open = map[string]*chat{}
	}
	all.open[id] = c
	return nil
}

func (all *chats) remove(id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, id)
}

func (all *chats) find(id string) (*chat, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.open[id]; c != nil {
		return c, nil
	}
	return nil, httpErrorf(http.StatusNotFound, "this chat has ended; open another")
}

// openChat runs a chat for as long as its request lasts, so that no chat outlives its page.
func (s *Server) openChat(w http.ResponseWriter, r *http.Request) error {
	request, err := decode[ChatRequest](w, r)
	if err != nil {
		return err
	}
	script, settings, err := s.options.Session(request)
	if err != nil {
		return err
	}
	id := rand.Text()
	c := newChat(newStream(w, r), script, settings)
	defer close(c.ended)
	defer c.out.finish()
	if err := s.chats.add(id, c); err != nil {
		return err
	}
	defer s.chats.remove(id)
	c.out.send(jsonObject{"id": id})
	c.run()
	return nil
}

// chatAction is the body of every route about an open chat.
type chatAction struct {
	ID      string `json:"id"`
	Text    string `json:"text"`
	Request string `json:"request"`
	Allow   bool   `json:"allow"`
}

func chatRoute(s *Server, do func(*chat, chatAction) error) handler {
	return post(func(_ context.Context, action chatAction) (api.None, error) {
		c, err := s.chats.find(action.ID)
		if err != nil {
			return api.None{}, err
		}
		return api.None{}, do(c, action)
	})
}
