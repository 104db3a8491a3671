package config

// Server holds the settings of `baton serve`.
type Server struct {
	Listen string `yaml:"listen"`
}
