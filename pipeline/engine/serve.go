package engine

import "mmforge/internal/config"

// Serve sends the questions that name this role and model to a server that this process has started, at no cost.
func (e *Engine) Serve(role config.Role, name, baseURL string) error {
	settings := e.settings.WithModel(role, name)
	settings.ServeLocally(baseURL, role)
	settings.Table(role).Price = &config.Price{}
	resolved, err := settings.Model(role)
	if err == nil {
		e.update(func() {
			e.models[roleModel{role, name}] = &model{Model: resolved, role: role, manner: settings.Of(role).Manner()}
		})
	}
	return err
}
