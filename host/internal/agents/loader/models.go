package loader

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/router"
)

// modelKey is a model's settings as JSON. Agents with the same settings share one client.
type modelKey string

func (l *Loader) openModel(settings config.Model) (model.Completer, error) {
	if l.options.Model != nil {
		return l.options.Model, nil
	}
	return l.modelClient(settings)
}

func (l *Loader) modelClient(settings config.Model) (*model.Client, error) {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	key := modelKey(encoded)
	if client := l.models[key]; client != nil {
		return client, nil
	}
	client, err := model.New(settings, l.options.Getenv)
	if err != nil {
		return nil, err
	}
	if l.models == nil {
		l.models = map[modelKey]*model.Client{}
	}
	l.models[key] = client
	return client, nil
}

// RouterOptions returns the settings of the router that a host with this configuration would use.
func RouterOptions(cfg *config.Config, getenv func(string) string) (router.Options, error) {
	return routerOptions(cfg, func(settings config.Model) (*model.Client, error) { return model.New(settings, getenv) })
}

func routerOptions(cfg *config.Config, open func(config.Model) (*model.Client, error)) (router.Options, error) {
	options := router.Options{UseModel: cfg.Router.UseModel, CacheDir: filepath.Join(cfg.Data, "embeddings")}
	if cfg.Model.Name != "" {
		client, err := open(cfg.Model)
		if err != nil {
			return options, config.Mistake(fmt.Errorf("model: %w", err))
		}
		options.Model = client
	}
	if cfg.Router.Embeddings.Name != "" {
		client, err := open(cfg.Router.Embeddings)
		if err != nil {
			return options, config.Mistake(fmt.Errorf("router.embeddings: %w", err))
		}
		options.Embedder = client
	}
	return options, nil
}
