FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY engine engine
COPY static static
COPY templates templates
RUN pip wheel --no-deps --wheel-dir /wheels .

FROM python:3.12-slim
COPY --from=build /wheels /wheels
RUN pip install --no-cache-dir /wheels/nablab-*.whl
RUN useradd --create-home nablab && install -d -o nablab -m 700 /store
USER nablab
# Uploads, long runs and the secret behind the token. The link with the token is printed at the start.
ENV NABLAB_STORE=/store
VOLUME /store
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
CMD ["nablab", "serve", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
