{{- if not .Values.s3.externalURL }}
{{- $name := printf "%s-s3" (include "r1.name" .) }}
{{- $it := list . "s3" }}
apiVersion: v1
kind: Service
metadata: {{- include "r1.metadata" $it | nindent 2 }}
spec:
  selector: {{- include "r1.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: 7070}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "r1.metadata" $it | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- include "r1.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "r1.selector" $it | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "r1.pod" . | nindent 6 }}
      {{- include "r1.placement" .Values.s3 | nindent 6 }}
      containers:
        - name: versitygw
          image: {{ quote .Values.s3.image }}
          args: ["--port=127.0.0.1:7071", "--region={{ .Values.s3.region }}", --iam-dir=/etc/users, --health=/healthz, --keep-alive, --quiet, posix, /data]
          env:
            - name: ROOT_ACCESS_KEY_ID
              valueFrom:
                secretKeyRef: {name: {{ $name }}, key: AWS_ACCESS_KEY_ID}
            - name: ROOT_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef: {name: {{ $name }}, key: AWS_SECRET_ACCESS_KEY}
          # The check goes through the other container, so it fails when either does.
          livenessProbe:
            httpGet: {path: /healthz, port: 7070}
            initialDelaySeconds: 60
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.s3.resources | nindent 12 }}
          {{- include "r1.container" . | nindent 10 }}
          volumeMounts:
            - {name: users, mountPath: /etc/users, readOnly: true}
            - {name: data, mountPath: /data}
        # versitygw never syncs its files. This does, before it lets a write be acknowledged.
        - name: durable
          image: {{ include "r1.image" . | quote }}
          command: [r1, provision, durable-store, ":7070", "http://127.0.0.1:7071", /data]
          ports:
            - {name: http, containerPort: 7070}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 3
            timeoutSeconds: 5
          {{- include "r1.container" . | nindent 10 }}
          {{- include "r1.smallResources" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
      volumes:
        - name: users
          secret:
            secretName: {{ $name }}
            defaultMode: 288
            items: [{key: users.json, path: users.json}]
  {{- include "r1.claim" .Values.s3.storage | nindent 2 }}
---
# Not a hook: the services wait for the bucket, and a hook would wait for the services. A Job cannot be changed, so its name follows the values.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "r1.name" . }}-bucket-{{ print (toJson .Values) .Chart.Version .Chart.AppVersion | sha256sum | trunc 8 }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "r1.labels" (list . "bucket") | nindent 4 }}
spec:
  template:
    metadata:
      labels: {{- include "r1.labels" (list . "bucket") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      restartPolicy: OnFailure
      {{- include "r1.pod" . | nindent 6 }}
      {{- include "r1.placement" .Values.s3 | nindent 6 }}
      containers:
        - name: r1
          image: {{ include "r1.image" . | quote }}
          command: [r1, provision, bucket]
          env:
            - {name: R1_S3_URL, value: {{ include "r1.s3URL" . | quote }}}
            - {name: AWS_REGION, value: {{ quote .Values.s3.region }}}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ $name }}, key: {{ . }}}
            {{- end }}
          {{- include "r1.container" . | nindent 10 }}
          {{- include "r1.smallResources" . | nindent 10 }}
{{- end }}
