# A whole consortium on one machine, to try out. Each member makes its key in its own volume,
# and only cards and the roster pass through the shared one.
#
#   ppdm split baskets.dat --sites 3 --out deploy/data    (or give three files of your own)
#   docker compose -f deploy/compose.yaml up --build --detach
#   docker compose -f deploy/compose.yaml logs --follow analyst
#   docker compose -f deploy/compose.yaml cp analyst:/var/lib/ppdm/result .

x-container: &container
  image: ppdm:0.1.0
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp:exec"] # libsodium is unpacked there

x-member: &member
  <<: *container
  depends_on: [roster]
  entrypoint:
    - sh
    - -ec
    - |
      export PPDM_IDENTITY=/var/lib/ppdm/identity PPDM_ROSTER=/srv/ppdm/roster.toml
      [ -e "$$PPDM_IDENTITY" ] || ppdm identity "$$NAME" --role "$$ROLE" --org "$$ORG" --out "$$PPDM_IDENTITY"
      cp "$$PPDM_IDENTITY/member.toml" "/srv/ppdm/$$NAME.draft"
      mv "/srv/ppdm/$$NAME.draft" "/srv/ppdm/$$NAME.card"
      until [ -e "$$PPDM_ROSTER" ]; do sleep 1; done
      exec "$$@"
    - member

x-site: &site
  <<: *member
  restart: unless-stopped
  command: [ppdm-site, serve, --state, /var/lib/ppdm/state, --dataset, baskets=/data/baskets.dat]

services:
  roster:
    <<: *container
    build: {context: .., dockerfile: deploy/Dockerfile}
    volumes: ["shared:/srv/ppdm"]
    command:
      - sh
      - -ec
      - |
        cd /srv/ppdm
        for name in hub north south east analyst; do
          until [ -e "$$name.card" ]; do sleep 1; done
        done
        ppdm roster ./*.card --address coordinator:7443 --out roster.toml

  coordinator:
    <<: *member
    restart: unless-stopped
    environment: {NAME: hub, ROLE: coordinator, ORG: Institute}
    volumes: ["shared:/srv/ppdm", "hub:/var/lib/ppdm"]
    command: [ppdm-coordinator, serve, --state, /var/lib/ppdm/state, --listen, "0.0.0.0:7443"]

  north:
    <<: *site
    environment: {NAME: north, ROLE: site, ORG: North}
    volumes: ["shared:/srv/ppdm", "north:/var/lib/ppdm", "./data/site-1.dat:/data/baskets.dat:ro"]

  south:
    <<: *site
    environment: {NAME: south, ROLE: site, ORG: South}
    volumes: ["shared:/srv/ppdm", "south:/var/lib/ppdm", "./data/site-2.dat:/data/baskets.dat:ro"]

  east:
    <<: *site
    environment: {NAME: east, ROLE: site, ORG: East}
    volumes: ["shared:/srv/ppdm", "east:/var/lib/ppdm", "./data/site-3.dat:/data/baskets.dat:ro"]

  analyst:
    <<: *member
    environment: {NAME: analyst, ROLE: analyst, ORG: Institute}
    volumes: ["shared:/srv/ppdm", "analyst:/var/lib/ppdm"]
    command:
      - sh
      - -ec
      - |
        until ppdm doctor; do sleep 2; done
        ppdm mine --dataset baskets --min-support 5% --min-confidence 0.5 --out /var/lib/ppdm/result

volumes: {shared: {}, hub: {}, north: {}, south: {}, east: {}, analyst: {}}
