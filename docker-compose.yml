# Situate on one machine, with every port on loopback. docs/guides/kafka.md says how to start it.
name: situate

x-settings-file: &settings-file
  type: bind
  source: ./situate.toml
  target: /home/situate/situate.toml
  read_only: true
  # Otherwise Docker would make a folder of that name if the file is missing.
  bind: {create_host_path: false}

x-situate: &situate
  build: .
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  SITUATE_DB: postgresql+psycopg://situate@postgres:5432/situate
  # Not in the URL, where some characters would need escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:?put it in .env as docs/guides/kafka.md shows}
  SITUATE_BROKER: kafka:19092

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --list, --bootstrap-server, "kafka:19092"]

  postgres:
    image: postgres:17.6-bookworm
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: situate
      POSTGRES_DB: situate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env as docs/guides/kafka.md shows}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *patience
      # Over TCP, because the server that first sets up the volume answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, situate]

  worker:
    <<: *situate
    command: [worker]
    volumes: [*settings-file]
    environment:
      <<: *settings
      SITUATE_ENGINE: ${SITUATE_ENGINE:-faust}
      SITUATE_METRICS_HOST: 0.0.0.0
      SITUATE_METRICS_PORT: "9464"
    deploy:
      replicas: 2
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:9464/metrics')

  server:
    <<: *situate
    command: [serve]
    volumes: [*settings-file, "opcua:/home/situate/opcua"]
    environment:
      <<: *settings
      SITUATE_HOST: 0.0.0.0
      SITUATE_PORT: "8000"
      SITUATE_TOKENS: ${SITUATE_TOKENS:?put it in .env as docs/guides/kafka.md shows}
      SITUATE_ALLOWED_HOSTS: server
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./dashboards/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:12.2.1
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put it in .env as docs/guides/kafka.md shows}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./dashboards/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./dashboards/grafana/dashboards:/var/lib/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  opcua:
  postgres:
  prometheus:
  grafana:
