FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 HF_HOME=/opt/encoder

COPY constraints.txt /src/
RUN pip install --no-deps --constraint /src/constraints.txt --index-url https://download.pytorch.org/whl/cpu torch

COPY . /src
RUN pip install --constraint /src/constraints.txt "/src[postgres]" \
    && python -c "from models.nn.hub import DEFAULT_ENCODER, encoder_folder; encoder_folder(DEFAULT_ENCODER)" \
    && chmod -R a+rX /opt/encoder \
    && useradd --uid 1000 --home-dir /data newsdesk \
    && install -d -o newsdesk -m 700 /data

USER newsdesk
WORKDIR /data
VOLUME /data
ENTRYPOINT ["newsdesk"]
CMD ["run"]
