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
    command:
      - sh
      - -c
      - >-
        sh /mend-aof.sh /data && exec docker-entrypoint.sh redis-server
        --appendonly yes --appendfsync always --aof-load-truncated no --save ''
        --maxmemory ${REDIS_MAXMEMORY:-1gb} --maxmemory-policy noeviction
    volumes:
      - redis:/data
      - ./deploy/mend-aof.sh:/mend-aof.sh:ro
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 60
    restart: unless-stopped

volumes:
  war:
  redis:
