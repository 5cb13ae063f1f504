period-second = 1초
period-minute = 1분
period-hour = 1시간
period-day = 하루
period-week = 일주일

under-provisioned-quota = { $shortfall } 온디맨드에서는 용량 설정으로 이 한도를 올릴 수 없습니다. 할당량 증가를 요청하고 `assume.quota`에 그 값을 넣으세요.
calculation-unprovisioned = Auto Scaling이 프로비저닝하지 못해 스로틀링된 부하(온디맨드 요금 기준)
calculation-throttled-units = 스로틀링된 { $units } 평균

code-appends = `{ $attribute }` 목록 끝에 `{ $entry }` 값을 추가합니다.
export-lifecycle-no-prefix = `{ $entity }`의 키에 고정 접두사가 없어서 이 수명 주기 규칙은 버킷의 모든 객체를 만료시킵니다. 이 버킷에는 다른 데이터를 저장하지 마세요.
export-cdk-replica-recovery = `replicationRegions`는 특정 시점으로 복구(PITR) 설정을 복제본에 복사하지 않습니다. 배포한 뒤 { $regions } 리전에서 따로 활성화하세요.
