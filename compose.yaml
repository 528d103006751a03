services:
  war:
    build: .
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      WAR_REDIS_URL: redis://redis:6379
      WAR_SECRET: ${WAR_SECRET:?set WAR_SECRET to 32 random characters or more, and keep it}
      WAR_ARCHIVE_URL: /data/archive
    volumes:
      - war:/data
    depends_on:
      redis:
        condition: service_healthy
    stop_grace_period: 40s
    restart: unless-stopped

  redis:
    image: redis:8
    command: redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 60
    restart: unless-stopped

volumes:
  war:
  redis:
