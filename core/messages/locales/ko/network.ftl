download-failed = 이 기능에 필요한 keyheat 구성 요소를 내려받지 못했습니다. 네트워크 연결을 확인한 뒤 다시 시도하세요.
