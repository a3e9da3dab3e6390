# q20 on PostgreSQL, for a TLS proxy on the same host. Settings go in .env: see docs/hosting.md.
name: q20

services:
  referee:
    build: .
    env_file: .env
    environment:
      Q20_DATABASE_URL: postgresql://q20@database/q20
      # Apart from the URL, so that any character will do.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      Q20_ADMIN_KEY: ${Q20_ADMIN_KEY:?set it in .env}
      Q20_TRUSTED_PROXIES: ${Q20_TRUSTED_PROXIES:-172.28.20.1}
    extra_hosts:
      - host.docker.internal:host-gateway  # for a model on this machine
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    depends_on:
      database:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 60s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: q20
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image sets itself up, a passing server answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=q20]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  database:

networks:
  default:
    ipam:
      config:
        # Fixed, because a proxy on the host reaches the referee from the gateway's address.
        - subnet: 172.28.20.0/24
          gateway: 172.28.20.1
