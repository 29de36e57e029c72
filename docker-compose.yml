# One machine, on http://localhost:8080:           docker compose up
# PostgreSQL, S3 and workers, on localhost:8081:   docker compose up api worker
#
# Ports are published on loopback only. Before publishing one more widely, set RINGCUT_API_KEY.

x-ringcut: &ringcut
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 20s

x-shared-storage: &shared-storage
  RINGCUT_DATABASE: postgres://ringcut:${POSTGRES_PASSWORD:-ringcut}@postgres/ringcut
  RINGCUT_BLOBS: s3://ringcut/jobs
  RINGCUT_LOG_FORMAT: json
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_ALLOW_HTTP: "true"
  AWS_ACCESS_KEY_ID: ringcut
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:-ringcut}

x-needs-storage: &needs-storage
  postgres: { condition: service_healthy }
  bucket: { condition: service_completed_successfully }

services:
  ringcut:
    <<: *ringcut
    ports: ["127.0.0.1:8080:8080"]
    environment:
      RINGCUT_ALLOW_ANONYMOUS: "true"
      RINGCUT_API_KEY:
    volumes: ["data:/data"]

  api:
    <<: *ringcut
    profiles: [cluster]
    command: [serve, --workers=0]
    ports: ["127.0.0.1:8081:8080"]
    environment:
      <<: *shared-storage
      RINGCUT_ALLOW_ANONYMOUS: "true"
      RINGCUT_API_KEY:
      RINGCUT_MAX_JOB_MEMORY: ${JOB_MEMORY:-3GB}
    networks: [default, storage]
    depends_on: *needs-storage

  worker:
    <<: *ringcut
    profiles: [cluster]
    command: [worker]
    deploy: { replicas: 2 }
    # Workers on one machine each count on the memory that they see, so give each its own.
    # JOB_MEMORY, above, must stay under 72% of it.
    mem_limit: ${WORKER_MEMORY:-4g}
    environment:
      <<: *shared-storage
      RINGCUT_LISTEN: 127.0.0.1:8080
    networks: [storage]
    depends_on: *needs-storage

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: ringcut
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-ringcut}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, ringcut]
      interval: 5s
    networks: [storage]
    volumes: ["postgres:/var/lib/postgresql/data"]

  s3:
    image: chrislusf/seaweedfs:4.18
    profiles: [cluster]
    restart: unless-stopped
    command: [server, -s3, -dir=/data, -ip=s3, -ip.bind=0.0.0.0, -master.telemetry=false]
    environment:
      AWS_ACCESS_KEY_ID: ringcut
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:-ringcut}
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s
    networks: [storage]
    volumes: ["s3:/data"]

  bucket:
    image: chrislusf/seaweedfs:4.18
    profiles: [cluster]
    entrypoint: [sh, -c]
    command:
      - >-
        echo s3.bucket.list | weed shell -master=s3:9333 | grep -qw ringcut ||
        echo s3.bucket.create -name ringcut | weed shell -master=s3:9333
    networks: [storage]
    depends_on:
      s3: { condition: service_healthy }

networks:
  storage: { internal: true }

volumes:
  data:
  postgres:
  s3:
