# For `baton test` and `dev` in this folder.
plugins: .

model:
  base_url: ${MODEL_URL:-}
  name: ${MODEL_NAME:-}
  api_key_env: ${MODEL_KEY_ENV:-}

agents:
  on-topic:
    grants: {model: true}
    config:
      subject: orders, deliveries, repairs and returns of a bicycle shop
