package probe

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"time"

	"mmforge/internal/llm"
)

// Unlisted reports whether the model's endpoint lists what it serves, and the model is not among that. It costs nothing.
// A call can't tell, since some servers answer to any name with the one model that they have loaded.
func Unlisted(ctx context.Context, model *llm.Model) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, model.BaseURL+"/models", nil)
	if err != nil {
		return false
	}
	if request.Close = true; model.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+model.APIKey)
	}
	client := http.Client{Timeout: 5 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	type entry struct{ ID string }
	var list struct{ Data []entry }
	err = json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&list)
	return err == nil && len(list.Data) > 0 && !slices.Contains(list.Data, entry{model.Name})
}
