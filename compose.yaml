# Set POSTGRES_PASSWORD, LINEAMENT_TOKEN and PHOTOS, then run `docker compose up`. See docs/scale.md.
services:
  lineament:
    build: .
    command: serve postgresql://lineament@database/lineament --host 0.0.0.0 --workers 2 --photos /photos --log-requests
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?set a password for the database}
      LINEAMENT_TOKEN: ${LINEAMENT_TOKEN:?set a token of 16 characters or more}
      LINEAMENT_READ_TOKEN:
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - ${PHOTOS:?set the folder of your photos}:/photos:ro
      - cache:/data
    depends_on:
      database:
        condition: service_healthy
    stop_grace_period: 40s
    restart: unless-stopped
  database:
    image: pgvector/pgvector:pg18
    command: -c maintenance_work_mem=1GB
    shm_size: 1500mb # a parallel index build keeps its graph there
    environment:
      POSTGRES_USER: lineament
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password for the database}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U lineament
      interval: 5s
    restart: unless-stopped
volumes:
  cache:
  database:
